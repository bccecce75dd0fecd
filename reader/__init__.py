"""From text dumps and models to the `anf` dialect."""
