"""The built-in primitives. The registry finds every module here by itself."""
