"""Models: frozen settings in, a posterior out."""
