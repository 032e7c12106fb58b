"""Asking resolvers: uv for trials and for projects' own locks, and help for Pants's relock."""
