"""Checking a dataset against its games' rules and types."""
