"""The facts that passes act on. Nothing here changes the IR."""
