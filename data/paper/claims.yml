# The paper's claims in our own words. `test` says what the function of that name in
# recfolio/paper/claims.py checks, and `brief` is for figures. `margin` names the number that a
# verdict turns on, `form` writes it briefly and `measured` in a sentence: {} is that number, and a
# name is another of the test's.
most_popular_bias:
  study: bias
  statement: "Of the three personalised algorithms, UKNN recommends the most popular items."
  test: >-
    Its mean popularity is above both IKNN's and WMF's.
  brief: "Of the three, UKNN's lists are the most popular"
  margin: "UKNN's popularity above the next"
  form: "{:+z.0%}"
  measured: "Its popularity differs from the next highest by {:+z.0%}."
most_diverse:
  study: bias
  statement: "WMF's lists are the most diverse."
  test: >-
    Its mean diversity is above that of the other three.
  brief: "WMF's lists are the most diverse"
  margin: "WMF's diversity above the next"
  form: "{:+z.0%}"
  measured: "Its diversity differs from the next highest by {:+z.0%}."
wmf_accuracy:
  study: bias
  statement: "WMF's F-1 is similar to both kNNs' on Last.fm, and is the best on MovieLens."
  test: >-
    By the paper's own test. Last.fm: it tells WMF's F-1 from neither kNN's. MovieLens: WMF's is the
    highest. Number: on MovieLens, the test tells it from both.
  brief: "WMF is level on Last.fm, best on MovieLens"
  margin: "kNNs that the paper's test tells from WMF"
  form: "{:.1f} of 2"
  measured: "Per-user F-1 is {WMF:.3f} for WMF, {UKNN:.3f} for UKNN and {IKNN:.3f} for IKNN. The paper's test tells WMF from {:.2g} of the two kNNs in an average split."
catalog_lead:
  study: bias
  statement: "IKNN covers up to six times as much of a sparse catalog as WMF, and loses that lead on dense data."
  test: >-
    Under 1% density: its coverage is the highest. Otherwise: it is not the highest. Number: under
    1% density, it is 2 to 6.5 times both UKNN's and WMF's.
  brief: "IKNN covers 2 to 6.5 times more, only if sparse"
  margin: "IKNN's coverage over the next best"
  form: "{:.1f}×"
  measured: "IKNN covers {IKNN / WMF:.1f} times as much as WMF, and {IKNN / UKNN:.1f} times as much as UKNN."
user_coverage:
  study: bias
  statement: "UKNN can score the fewest items for a user, while WMF can score over 98% of them."
  test: >-
    UKNN's mean per-user coverage is the lowest. Number: WMF's is above 98%.
  brief: "UKNN can score fewest items, WMF nearly all"
  margin: "UKNN's per-user coverage over the next lowest"
  form: "{:.2f}×; {WMF %:.0f}%"
  measured: "UKNN can score {UKNN %:.0f}% of the items, which is {:.2f} times the next lowest. WMF can score {WMF %:.0f}%."
popular_cliff:
  study: bias
  statement: "Most Popular recommends an item more often down to about the tenth most popular, and then far less often."
  test: >-
    It is under half its peak at rank 20. Number: it peaks at rank 8 to 12.
  brief: "Most Popular drops off after its top ten"
  margin: "the rank of the peak"
  form: "rank {:.0f}"
  measured: "The peak is at rank {:.0f}."
plateau:
  study: comparative
  statement: "UKNN's precision rises until k is about 90, and then stays flat."
  test: >-
    It rises from k = 10. Number: it first comes within 1% of its best at k = 60 to 120, and stays
    within 3% of it up to k = 200.
  brief: "UKNN's precision levels off near k = 90"
  margin: "where it comes within 1% of its best"
  form: "k = {:.0f}"
  measured: "It comes within 1% of its best at k = {:.0f}, and later falls to {lowest after / best:.0%} of it."
overtakes:
  study: comparative
  statement: "UKNN overtakes IKNN in precision between k = 10 and k = 20."
  test: >-
    It is behind at k = 10 and ahead at some later k. Number: it is ahead at k = 20.
  brief: "UKNN overtakes IKNN between k = 10 and 20"
  margin: "UKNN's precision above IKNN's at k = 10"
  form: "{:+z.0%}"
  measured: "UKNN's precision differs from IKNN's by {:+z.0%} at k = 10, and by {lead at k = 20:+z.0%} at k = 20."
trade_off:
  study: comparative
  statement: "As UKNN's k grows, its lists become more popular and less diverse, closely in step."
  test: >-
    Popularity rises with k and diversity falls, by Spearman's ρ, and Pearson's r between the two is
    negative. Number: all three correlations are at least 0.9 in size.
  brief: "A larger k is more popular and less diverse"
  margin: "their correlation"
  form: "r = {:.2f}"
  measured: "The correlation of popularity with diversity is {:.2f}."
lists_converge:
  study: comparative
  statement: "As k grows, UKNN's lists become more like IKNN's, and at k = 100 they share more than half of their items."
  test: >-
    Unique items trend down with k, and are fewer at 200 than at 10. Number: Spearman's ρ is at most
    −0.9, and more than 5 of 10 items are common at k = 100.
  brief: "A larger k brings UKNN's lists nearer IKNN's"
  margin: "items in common at k = 100"
  form: "{:.1f}; {ρ:.2f}"
  measured: "They share {:.1f} of 10 items. The rank correlation of the unshared ones with k is {ρ:+z.2f}."
common_accuracy:
  study: comparative
  statement: "Most of UKNN's hits are items that IKNN recommends too."
  test: >-
    At k = 100 the common items hold more hits than the unique ones.
  brief: "Most of UKNN's hits are IKNN's too"
  margin: "their share at k = 100"
  form: "{:.0%}"
  measured: "At k = 100, {:.0%} of its hits are."
same_pairs:
  study: bias
  statement: "The paper's test finds no difference for exactly the pairs that its Table 2 marks."
  test: >-
    No marked pair is significantly different. Number: every other pair is.
  brief: "The same pairs are not significantly different"
  margin: "pairs on which we disagree"
  form: "{:.1f}"
  measured: "The number of pairs on which we disagree is {:.1f} in an average split."
least_popular_bias:
  study: bias
  statement: "WMF recommends the least popular items."
  test: >-
    Its mean popularity is below that of the other three.
  brief: "WMF's lists are the least popular"
  margin: "WMF's popularity above the lowest other"
  form: "{:+z.0%}"
  measured: "Its popularity differs from the lowest of the others by {:+z.0%}."
iknn_trade_off:
  study: comparative
  statement: "For IKNN too, popularity and diversity move in opposite directions."
  test: >-
    On the likes, over k from 10 to 300, Pearson's r between the two is negative. Number: it is at
    most −0.9.
  brief: "IKNN too trades diversity against popularity"
  margin: "their correlation over IKNN's k"
  form: "r = {:.2f}"
  measured: "As k varies, their correlation is {:.2f}."
iknn_rises:
  study: bias
  statement: "IKNN's accuracy rises with k, up to 300."
  test: >-
    Its F-1 is higher at k = 300 than at 10. Number: Spearman's ρ with k is at least 0.9.
  brief: "IKNN's accuracy rises with k"
  margin: "F-1 at k = 300 above that at 10"
  form: "{:+z.0%}"
  measured: "From k = 10 to k = 300, its F-1 changes by {:+z.0%}."
