"""The text of generated files, and the build args of images."""
