"""Running learners over a dataset's tasks, and keeping the results."""
