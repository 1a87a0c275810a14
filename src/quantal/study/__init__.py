"""Many fits: groups, comparisons and simulation."""
