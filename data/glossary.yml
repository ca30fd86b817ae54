# What the report says under a table about each column that is no metric.
columns:
  algorithm_a: The first recommender of a pair.
  algorithm_b: The second recommender of the pair.
  settings: "Its hyperparameters: the dials that are set before it learns."
  chosen_by: Where the hyperparameters' values come from.
  study: Which of the paper's analyses. The bias analysis compares algorithms, and the comparative one varies k. Each has its own filters.
  protocol: as_written follows the paper's text. as_run was fitted to give its numbers.
  step: The filter that was applied.
  interactions: How many pairs of a user and an item there are.
  dropped: Interactions that this step removed.
  per_user: "Interactions for each user: the mean (and standard deviation)."
  per_item: "Interactions for each item: the mean (and standard deviation)."
  sparsity: The share of all possible pairs that are absent.
  best: The hyperparameters that did best on validation data.
  best_f1: The F-1 of the best hyperparameters, on validation data. Higher is better.
  paper: What the paper prints.
  paper_f1: The F-1 of the paper's choice on validation data.
  k: UKNN's number of neighbours.
  uknn_precision: The share of UKNN's list that the user went on to choose. Higher is better.
  iknn_precision: The share of IKNN's list that the user went on to choose. It does not depend on UKNN's k.
  uknn_popularity_pct: How much UKNN's lists lean on bestsellers. Lower is better.
  uknn_diversity: How unlike each other the items of UKNN's lists are. Higher is better.
  common_items: How many items UKNN's list shares with IKNN's.
  common_hit_share: "The share of the common items that the user went on to choose: the hits."
  unique_hit_share: The share of hits among the items that UKNN lists and IKNN does not.
  unique_items: How many items of UKNN's list IKNN's lacks.
  unique_precision: The hits among the items that only UKNN lists, over the length of the whole list.
  common_precision: The hits among the common items, over the length of the whole list.
  change: What is changed, or by how much, as the caption says.
  variant: The one thing that is changed.
  members: The algorithms whose lists are merged.
  gap: The mean difference, with its 95% interval. One that spans 0 may be chance.
  p: The chance of so large a difference if there were none. Under 0.05 counts as real.
  holm_p: The p-value of a paired test, corrected for the number of comparisons.
  verdict: Whether a paired test finds a recommender better, worse, or not clearly different.
  split: Which of the repeated splits, from 0.
  at_edge: Hyperparameters chosen at an end of their range. A wider range might do better.
  setting: The algorithm, with its re-ranker or the value of its own dial.
  on_validation: What the choice went by. There is less to learn from and to hit there.
  on_test: The value on the test set, with its 95% interval over the users if it has one.
  met: Whether the requirement holds on the test set.
  most_accurate: On the test set, the setting that was most accurate on validation data.
  aim: What is to be gained.
  aim_reached: How far UKNN gets on the aim with few neighbours.
  accuracy_with_small_k: UKNN's accuracy with few neighbours.
  accuracy_if_reranked: The best of UKNN at k = 100, re-ranked to be no worse on the aim.
  predictor: The way of predicting a rating.
  rmse: The typical error of a predicted rating, in stars. Lower is better.

# The words that the book's glossary explains before the algorithms, metrics and columns.
terms:
  Ablation: An algorithm with one part switched off, which shows what that part is worth.
  Accuracy: How many hits the lists have. Precision, recall, F-1 and nDCG all measure it.
  Baseline: A simple or well-known algorithm that a new one has to beat.
  Catalog: All the items that could be recommended.
  Clear difference: One that a paired test finds, after allowing for the number of comparisons.
  Cold start: The problem of a new user or item, about which no interactions are known.
  Collaborative filtering: Recommending from who has liked what, without looking at the items themselves.
  Cosine: How alike two users or two items are, from 0 if they have nothing in common to 1 if they have everything.
  Cross-validation: Dividing the training set into parts, and holding out each in turn to judge a setting.
  Density: The share of all pairs of a user and an item that are interactions. Data with a low density is sparse.
  Feedback loop: People take up recommendations, and the recommender then learns from what they took.
  Found: Of an item, listed for someone who turns out to like it. The share of such items is the hit coverage.
  Half-life: The age at which a like weighs half as much as a new one.
  Head and long tail: The few popular items, and the many that few people have.
  Hit: A recommended item that is in the user's test set.
  Hyperparameter: A setting that is fixed before an algorithm learns, such as its number of neighbours.
  Interaction: One user with one item, such as a rating, a play or a purchase.
  Interval: The range of true values that fit the data. Ours are 95% intervals.
  Like: An interaction that counts as positive, such as a rating of four stars or more.
  List: The few items that a recommender offers to one user, by default ten.
  Margin: The least relative difference that we take to matter, by default 5%.
  Offline test: Judging lists by past interactions that were hidden, and not by live users.
  p-value: The chance of so large a difference if there were really none.
  The paper: The study of Corona Pampín, Jerbi and O'Mahony (2015), which this book reproduces.
  Popularity bias: The tendency to offer bestsellers more often than people would choose them.
  Precision: The share of a list's places that hold a hit. Two hits in a list of ten give 0.2.
  Protocol: A recipe for preparing and testing the data. `as_written` follows the paper's text, and `as_run` was fitted to its numbers.
  Reach: Another word for catalog coverage, the share of all items that are in anybody's list.
  Recall: The share of a user's test items that their list finds. Two hits out of five test items give 0.4.
  Recommender: A program that picks the few items that one person is likely to want.
  Re-ranker: A step that reorders an algorithm's list for a second aim, such as variety.
  Seed: The number that settles everything random in a run, so that it can be repeated.
  Split: One division of the interactions into a training set and a test set.
  Test set: The interactions that are hidden from an algorithm, and by which its lists are judged.
  Tie: No clear difference, with a whole interval that lies within the margin.
  Training set: The interactions that an algorithm learns from.
  Tuning: Trying several values of the hyperparameters on validation data, and keeping the best.
  Validation data: A part of the training set that is held out to choose hyperparameters.
