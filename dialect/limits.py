"""The largest inputs that readers accept. Each is far above any real dump."""

MAX_NESTING = 64
"""How deep a value or a type may nest. xDSL compares and prints them by recursion."""

MAX_TYPE_ELEMENTS = 1_000_000
"""How many elements one type may have once runs such as `Int64*3` are expanded."""

MAX_CAPTURES = 20_000_000
"""How many captures a whole module may need; a deep nest needs a quadratic number."""

MAX_CANDIDATES = 1_000_000
"""How many values all references to repeated debug names may fit, in sum."""

MAX_DENSE_ELEMENTS = 1 << 27
"""The size of an MLIR `dense<...>`. xDSL stores every element, even of a splat."""

MAX_FILE_BYTES = 2 << 30
"""The size of a text file or of a model without its external data."""
