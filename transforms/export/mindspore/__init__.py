"""Rewrites that bring a module into the form that MindSpore writes and runs."""
