"""Making a dataset from games' rules."""
