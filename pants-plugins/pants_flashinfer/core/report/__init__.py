"""What the front ends print, as text and as JSON."""
