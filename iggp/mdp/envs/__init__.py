"""Environments: a table for Gymnasium (`gym_env`), and a game's rules for PettingZoo (`zoo_env`)."""
