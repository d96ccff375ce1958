"""Learned programs: reading them, and translating them to GDL rules."""
