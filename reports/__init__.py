"""Answers to the questions that people bring to a dump."""
