"""A Parquet file, measured before it is expanded."""

from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from recfolio.io.limits import CELL_BYTES, check_size
from recfolio.io.table import Table


def _expanded_size(array: Any) -> int:
    if pyarrow.types.is_struct(array.type):
        return sum(map(_expanded_size, array.flatten()))
    if pyarrow.types.is_nested(array.type):
        return _expanded_size(array.values)
    if pyarrow.types.is_dictionary(array.type):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return pyarrow.compute.sum(lengths).as_py() or 0
    return array.nbytes


def read_parquet(raw: bytes, source: str) -> Table:
    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(raw))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [(g.column(at), file.schema.column(at)) for g in groups for at in range(g.num_columns)]
    size = sum(chunk.num_values * max(CELL_BYTES, column.length) for chunk, column in chunks)
    check_size(source, size, file.metadata.num_rows)
    check_size(source, sum(chunk.total_uncompressed_size for chunk, _ in chunks))

    # A long text that is stored once may stand in every row, which the stated sizes do not show.
    texts = [chunk for chunk, _ in chunks if chunk.physical_type == "BYTE_ARRAY"]
    by_prefix = {chunk.path_in_schema for chunk in texts if "DELTA_BYTE_ARRAY" in chunk.encodings}
    coded = {chunk.path_in_schema for chunk in texts if chunk.has_dictionary_page} - by_prefix
    for batch in file.iter_batches(256, columns=list(by_prefix)) if by_prefix else ():
        check_size(source, size := size + batch.nbytes)
    arrow = pyarrow.parquet.ParquetFile(
        pyarrow.BufferReader(raw), read_dictionary=list(coded)
    ).read()
    check_size(source, sum(_expanded_size(chunk) for column in arrow for chunk in column.chunks))
    unnamed = [name for name in arrow.column_names if name.startswith("__index_level_")]  # pandas'
    return Table(arrow.drop_columns(unnamed), source, "Read as Parquet.")
