"""Files and dataframes to columns."""

from quantal.tables.columns import Columns, read_columns, read_trials
from quantal.tables.reading import Reading

__all__ = ["Columns", "Reading", "read_columns", "read_trials"]
