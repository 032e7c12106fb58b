"""Everything that needs no Pants: plain functions over frozen values."""
