"""Reading a lockfile, and deciding whether to trust it."""
