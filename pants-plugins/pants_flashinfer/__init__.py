"""A Pants backend that derives every statement of the FlashInfer version from the lockfile."""
