"""Finding where hand-written files state a version."""
