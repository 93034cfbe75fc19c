"""Tables as cells of text, in which no word is ever taken for a number or a missing value."""

from actr_parse.data.tables.cells import identifiers, is_mostly_numbers, numbers, refuse_rows
from actr_parse.data.tables.columns import require
from actr_parse.data.tables.read import read_table
from actr_parse.data.tables.write import write_table

__all__ = [
    "identifiers",
    "is_mostly_numbers",
    "numbers",
    "read_table",
    "refuse_rows",
    "require",
    "write_table",
]
