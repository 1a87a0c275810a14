"""Files and dataframes to columns."""

from quantal.tables.columns import Columns, read_columns
from quantal.tables.reading import Reading

__all__ = ["Columns", "Reading", "read_columns"]
