"""Test curves, assays and surfaces, with the errors of peers on their seeded samples."""
