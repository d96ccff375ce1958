"""Finding examples that test the rules of a game."""
