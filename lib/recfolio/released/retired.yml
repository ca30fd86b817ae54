# Constants of the old import paths that nothing uses any more, with their last values.
# A list stands for a tuple.

plan: &notebooks
  STUDY: ["01", "02", "03", "04"]
  DATA_USES:
    00_tutorial: [tutorial]
    01_data: [bias, comparative]
    02_algorithms: [bias]
    03_bias_analysis: [bias]
    04_comparative_analysis: [comparative]
    05_replication: [bias]
    06_beyond_the_paper: [bias, time]
  TASK_DATA:
    07_your_study: [lastfm]
    08_trade_offs: [ml-1m]
  FIXED_ALGORITHMS:
    04_comparative_analysis: [iknn]
    05_replication: [popular, uknn, iknn, wmf]
runner: *notebooks
data.preparation:
  MIN_TAGS: 5
data.reading.values:
  DATE: '\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -][A-Za-z]{3,}[ -]\d|[A-Za-z]{3,} \d{1,2}, \d'
  GROUPED: "[1-9][0-9]{0,2}([,.' \u00a0\u202f][0-9]{3})+"
report.figures:
  PAPER_DOTS: {color: black, linestyle: ":", linewidth: 1.4, zorder: 3}
report.index:
  ORDER: ["03", "04", "05", "06", "07", "08"]
