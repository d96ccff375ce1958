"""Exact values and optimal policies, with a discount or over a horizon.

`solvers` works on states, and `equations` solves its linear systems. `unrolled` works on nodes: its N nodes are
the pairs of step and state that an episode can reach. An action is *good* at a node if it is optimal there. The
*exploration policy* is what a learner follows before it has learned anything.
"""
