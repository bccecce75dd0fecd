"""The interpreter: it binds the inputs, compiles each graph and runs it."""
