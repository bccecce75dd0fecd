"""Whole-program inference. It reads a module and changes nothing."""
