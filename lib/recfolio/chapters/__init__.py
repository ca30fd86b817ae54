"""What each notebook draws and says about its results.

A notebook runs its study in one cell, and puts the results into its module's ``Study``. The
functions here read only that object, so a caption always belongs to the numbers above it.

    00 tutorial      04 comparative    08 trade_offs    12 long_tail
    01 preparation   05 replication    09 relevance
    02 classics      06 character      10 domains
    03 bias          07 contest        11 timing
"""
