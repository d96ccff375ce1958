"""BRIDGE's measures of how hard an MDP is to learn (Laidlaw, Russell and Dragan, 2023).

A *lookahead* of k steps turns the exploration policy's Q-values into the table Q^k (`q_tables`). *k_min* is the
least k that makes greedy play optimal, and the *effective planning window* is the same from the rewards alone
(`lookahead`, sped up by `pruning`). The *effective horizon* is the least k + log_A m for which GORP succeeds
half the time with m rollouts; `gap_bounds` and `gorp_bounds` bound it. `analysis` gathers all the figures.
"""
