"""Turns the plain values of targets and options into a validated `Project`."""
