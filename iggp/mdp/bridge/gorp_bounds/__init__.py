"""The tighter bound on the effective horizon, from Appendix C of Laidlaw, Russell and Dragan (2023).

GORP(k, m) tries each *sequence* of k actions in m *rollouts*. `concentration` bounds the probability that it picks
each sequence, `failure_probability` turns that into a bound on its probability of failing, and `rollouts` finds the
least m that keeps this below one half.
"""
