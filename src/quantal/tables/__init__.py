"""Files and dataframes to columns."""
