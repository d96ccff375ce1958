"""Playing towards the states in which a condition holds, or proving that there are none."""
