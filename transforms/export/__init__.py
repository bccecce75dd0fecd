"""From `anf` to what each consumer accepts."""
