"""What the patterns of every source dialect are built from."""
