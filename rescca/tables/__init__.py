"""Takes tables of text or arrays; gives rows of numbers, and the angles among them."""

from rescca.tables.angle_table import (
    array_header,
    holds_angles,
    is_clamp_sample,
    is_npz,
    open_npz,
    table_chunks,
    table_details,
    write_table,
)
from rescca.tables.by_residue import named_columns, named_residue, same_place
from rescca.tables.delimited import (
    batches,
    cell_numbers,
    count_rows,
    is_missing,
    is_number,
    ragged_error,
    read_layout,
    text_lines,
)
