"""The `pants_flashinfer.docker` backend."""
