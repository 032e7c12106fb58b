"""Which later release would pass, and what is in the way of the others."""
