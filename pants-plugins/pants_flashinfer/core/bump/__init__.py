"""Planning what `pin` writes."""
