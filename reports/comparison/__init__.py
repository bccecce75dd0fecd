"""How `diff` finds which nodes of two programs correspond."""
