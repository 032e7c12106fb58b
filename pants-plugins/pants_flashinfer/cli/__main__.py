"""`python -m pants_flashinfer.cli`."""

from pants_flashinfer.cli.main import main

main()
