"""What the families of primitives share: shapes, numbers, layouts and windows."""
