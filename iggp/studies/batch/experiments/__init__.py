"""The jobs of the batch study: each makes one batch, on a game or in an environment, and trains on it."""
