"""Exact values and optimal policies, with a discount or over a horizon."""
