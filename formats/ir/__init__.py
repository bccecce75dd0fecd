"""What the reader and the printer of `.ir` text both need to know of it."""
