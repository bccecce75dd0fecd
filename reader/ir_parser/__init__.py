"""Parses the syntax of `.ir` dumps into drafts."""
