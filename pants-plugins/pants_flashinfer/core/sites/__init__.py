"""Finds the places in hand-written files that state a package's version."""
