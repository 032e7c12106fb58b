"""What names, values, commands and keys say about a package."""
