"""What a repository declares, and what is known about FlashInfer."""
