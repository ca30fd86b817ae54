# Tuned baselines, an algorithm of one's own, an ablation, and lists from another tool.
# From the top folder of the project:
#
#   python examples/other_tool.py
#   recfolio run 07 -f examples/study.yml
#   recfolio verify results/example
title: Does damping help?
out: results/example
data: sample
core: 10
splits: 3
trials: 15
algorithms:
  - popular
  - iknn
  - ease
  - full=examples/second_look.py:SecondLook
  - no_damping=examples/second_look.py:SecondLook
no_damping.damping: 0
lists:
  svd: results/example-lists/svd-{split}.csv
cutoffs: [10]
objective: ndcg@10
metrics: [ndcg, map, novelty, catalog_coverage_pct]
