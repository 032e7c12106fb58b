"""Text, versions, globs and findings: what every other folder uses."""
