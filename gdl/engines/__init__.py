"""What evaluates the rules in a state: a circuit made from the ground program, or an interpreter."""
