"""What `.dat` and `.ir` dumps have in common."""

ERROR_HEADING = "# The following shows the last analyze fail log message."
