"""The families of tasks: what they share is in `family`, and each has a module of its own."""
