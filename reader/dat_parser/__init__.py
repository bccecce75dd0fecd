"""Parses the syntax of `.dat` dumps into drafts."""
