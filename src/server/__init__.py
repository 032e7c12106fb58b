"""A stand-in for an inference server, which uses the plugin as a real one would."""
