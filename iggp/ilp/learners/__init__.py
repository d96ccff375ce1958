"""The learners that can be evaluated: baselines, outside systems, the built-in one, and users' own."""
