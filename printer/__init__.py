"""From the `anf` dialect to text dumps, models and pictures."""
