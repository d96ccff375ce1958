"""A game's types: reading them, inferring them, and the atoms that they allow."""
