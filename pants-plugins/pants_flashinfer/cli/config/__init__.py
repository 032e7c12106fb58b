"""Reads `pants.toml` and BUILD files as Pants would, and runs none of their code."""
