"""Environments for Gymnasium and PettingZoo."""
