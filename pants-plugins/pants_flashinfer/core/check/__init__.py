"""Comparing sites, generated files and images with the lock."""
