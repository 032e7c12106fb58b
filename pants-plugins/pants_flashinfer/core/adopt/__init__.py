"""Planning `pin --init`."""
