"""What `.dat` and `.ir` dumps have in common."""

ERROR_HEADING = "# The following shows the last analyze fail log message."

PRINTED = "printed"
"""A key of `Provenance.extras`, for a node that only inner graphs print: where it first
is, as `graph:%N`."""
