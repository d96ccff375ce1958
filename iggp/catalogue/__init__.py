"""The games that have names: the built-in ones, and the published suite."""
