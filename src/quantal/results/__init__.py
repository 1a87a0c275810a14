"""A fit, and all that derives from one."""
