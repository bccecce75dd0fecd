"""Passes over the `anf` dialect."""
