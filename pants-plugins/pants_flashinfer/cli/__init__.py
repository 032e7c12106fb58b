"""The `pants-flashinfer` command: the same judge and writer, where there is no Pants."""
