"""Reinforcement learners, and the measurement of their sample complexity."""
