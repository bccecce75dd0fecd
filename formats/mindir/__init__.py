"""What the reader and the writer of `.mindir` models both need of the format."""
