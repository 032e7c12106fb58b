"""Splitting text into its parts, with no knowledge of packages."""
