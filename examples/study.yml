# A study for a paper: three datasets, tuned baselines, an algorithm of one's own with its
# ablation, and a model from another tool. From the top folder of the project:
#
#   recfolio split -f examples/study.yml --out results/example-lists
#   python examples/other_tool.py results/example-lists
#   recfolio run 07 -f examples/study.yml
#
# The table is then results/example/tables/study.tex, and examples/paper.tex sets it on a page.
title: Does damping help?
out: results/example
data: [ml-100k, lastfm, movietweetings]
core: 10
trials: 15
algorithms:
  - popular
  - iknn
  - ease
  - no_damping=examples/second_look.py:SecondLook
  - full=examples/second_look.py:SecondLook
no_damping.damping: 0
lists:
  svd: results/example-lists/svd-{dataset}-{split}.csv
ours: full
labels:
  full: SecondLook
  no_damping: w/o damping
  svd: PureSVD
  ml-100k: ML-100K
cutoffs: [10]
objective: ndcg@10
metrics: [ndcg, recall, novelty]
