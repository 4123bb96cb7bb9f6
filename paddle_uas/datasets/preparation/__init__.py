"""Builds the default models' training folders from clones of public repositories."""
