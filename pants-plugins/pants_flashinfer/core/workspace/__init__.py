"""Listing, reading and writing the repository's files."""
