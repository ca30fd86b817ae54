"""What each notebook draws and says about its results.

A notebook runs its study in one cell, and puts the results into its module's ``Study``. The
functions here read only that object, so a caption always belongs to the numbers above it.

    00 tutorial      03 bias           06 character     09 relevance and timing
    01 preparation   04 comparative    07 contest       10 domains
    02 classics      05 replication    08 trade_offs
"""
