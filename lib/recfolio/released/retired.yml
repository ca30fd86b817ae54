# Constants of the old import paths that nothing uses any more, with their last values.

plan: &notebooks
  STUDY: !!python/tuple ["01", "02", "03", "04"]
  DATA_USES:
    00_tutorial: !!python/tuple [tutorial]
    01_data: !!python/tuple [bias, comparative]
    02_algorithms: !!python/tuple [bias]
    03_bias_analysis: !!python/tuple [bias]
    04_comparative_analysis: !!python/tuple [comparative]
    05_replication: !!python/tuple [bias]
    06_beyond_the_paper: !!python/tuple [bias, time]
  TASK_DATA:
    07_your_study: !!python/tuple [lastfm]
    08_trade_offs: !!python/tuple [ml-1m]
  FIXED_ALGORITHMS:
    04_comparative_analysis: !!python/tuple [iknn]
    05_replication: !!python/tuple [popular, uknn, iknn, wmf]
runner: *notebooks
data.preparation:
  MIN_TAGS: 5
data.reading.values:
  DATE: '\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -][A-Za-z]{3,}[ -]\d|[A-Za-z]{3,} \d{1,2}, \d'
  GROUPED: "[1-9][0-9]{0,2}([,.' \u00a0\u202f][0-9]{3})+"
report.figures:
  PAPER_DOTS: {color: black, linestyle: ":", linewidth: 1.4, zorder: 3}
report.index:
  ORDER: !!python/tuple ["03", "04", "05", "06", "07", "08"]
