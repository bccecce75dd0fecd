"""Other projects' dialects, where xDSL lacks them or departs from MLIR."""
