"""Environments: a table for Gymnasium, and a game's rules for Gymnasium, stable-baselines3 and PettingZoo."""
