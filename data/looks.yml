# How tables and figures show what they name.

# A colour and a marker for each algorithm: Okabe and Ito's palette, which colour-blind readers
# can tell apart, and then Paul Tol's.
algorithms:
  popular: ["#000000", "s"]
  uknn: ["#0072B2", "o"]
  iknn: ["#E69F00", "^"]
  wmf: ["#009E73", "D"]
  random: ["#999999", "x"]
  ease: ["#D55E00", "v"]
  rp3beta: ["#CC79A7", "P"]
  ensemble: ["#56B4E9", "*"]
  recent: ["#B2182B", "X"]
  slim: ["#8C510A", "h"]
  bpr: ["#7B3294", "<"]
  popularity: ["#CC3311", "1"]
  mmr: ["#004488", "+"]
  calibration: ["#228833", "2"]

# For users' own algorithms, in turn.
spare_colours:
  - "#882255"
  - "#332288"
  - "#999933"
  - "#44AA99"
  - "#AA4499"
  - "#661100"
  - "#6699CC"
  - "#117733"
  - "#DDCC77"

# The headings that do not follow from a column's name.
columns:
  rmse: RMSE
  difference_pct: Difference (%)
  best_f1: F-1 at the best
  paper_f1: F-1 at the paper's
  gap: Difference (95% interval)
  holm_p: Paired p
  settings: Hyperparameters
  algorithm_a: First
  algorithm_b: Second
  accuracy_if_reranked: Accuracy if re-ranked
  k: k
  p: p

# The named datasets, in the titles of figures.
datasets:
  lastfm: Last.fm
  hetrec-ml: HetRec MovieLens
  ml-1m: MovieLens 1M
  ml-100k: MovieLens 100K
  ml-latest-small: MovieLens latest-small
  coat: Coat
  facebook-music: Facebook music
  movietweetings: MovieTweetings
  amazon-toys: Amazon toys
  citeulike-a: CiteULike
  steam: Steam
  anime: MyAnimeList
  bookcrossing: Book-Crossing
  allrecipes: Allrecipes

# How LaTeX writes a sign for which a backslash in front of it is not enough.
latex:
  '\': '\textbackslash{}'
  '~': '\textasciitilde{}'
  '^': '\textasciicircum{}'
  '<': '\textless{}'
  '>': '\textgreater{}'
  '|': '\textbar{}'
  '[': '{[}'
  '*': '{*}'
  '≥': '$\geq$'
  '±': '$\pm$'
  '−': '-'
  '†': '$^\dagger$'
  '↓': '$\downarrow$'

# A summary's first columns: those of Table 2, and then the later metrics.
first_columns:
  [algorithm, settings, popularity_pct, catalog_coverage_pct, user_item_coverage_pct, diversity,
   precision, recall, f1, f1_per_user, users, short_lists, ndcg, mrr, hit_rate, novelty,
   serendipity, gini, long_tail_share]

# Matplotlib falls back on these fonts for Chinese, Japanese and Korean.
cjk_fonts:
  [Noto Sans (CJK|SC|JP|KR), Source Han Sans, WenQuanYi, Droid Sans Fallback, Arial Unicode,
   Microsoft YaHei, Yu Gothic, Malgun Gothic, PingFang, Hiragino Sans, Apple SD Gothic]

# The two parts of UKNN's list in Figure 2, and what is measured of each.
parts:
  unique:
    label: Unique to UKNN
    color: '#7B3294'
    marker: o
    mfc: white
  common:
    label: In common with IKNN
    color: '#8C6D31'
    marker: s
    mfc: white
part_measures:
  items: Items of UKNN's list, by who offers them
  precision: Unique and common precision
  hit_share: 'Hit share: how many of them are hits'
