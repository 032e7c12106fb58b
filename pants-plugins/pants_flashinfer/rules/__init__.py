"""Thin Pants rules over `core`, one module for each thing that users see."""
