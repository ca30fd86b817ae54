"""A Parquet file, measured before it is expanded."""

from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from recfolio.io.frames import from_frame
from recfolio.io.limits import CELL_BYTES, check_size
from recfolio.io.sheet import Sheet


def _expanded_size(array: Any) -> int:
    if pyarrow.types.is_struct(array.type):
        return sum(map(_expanded_size, array.flatten()))
    if pyarrow.types.is_nested(array.type):
        return _expanded_size(array.values)
    if pyarrow.types.is_dictionary(array.type):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return pyarrow.compute.sum(lengths).as_py() or 0
    return array.nbytes


def read_parquet(raw: bytes, source: str) -> Sheet:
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
    packed = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(raw), read_dictionary=list(coded))
    for columns, rows in ((coded, 2**20), (by_prefix, 256)):
        for batch in packed.iter_batches(rows, columns=list(columns)) if columns else ():
            size += sum(map(_expanded_size, batch.columns))
            check_size(source, size)
    return from_frame(file.read().to_pandas(), source, "Read as Parquet.")
