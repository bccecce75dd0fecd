"""The xDSL plug-in and the `anf` command."""
