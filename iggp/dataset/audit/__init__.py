"""Checking a dataset against its games' rules and types.

A rule *fires* in an example if its body holds there. A task is *degenerate* if a program that ignores the
background gets its training or its test examples right.
"""
