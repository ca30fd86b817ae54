"""Files become tables, and tables become interactions or lists.

Every source takes the same three steps:

1. `sources.open_table` makes a `table.Table` of it, with the module for its format: `delimited`,
   `parquet`, `workbook` or `typed`. `header` then finds the names of the columns.
2. `roles`, `events`, `time_column` and `rating_column` say what each column is for, and refuse
   a file that leaves this in doubt. `ids`, `times` and `values` read the cells.
3. `interactions`, `lists` or `attributes` builds the result. `loading.load` is the way in.
"""
