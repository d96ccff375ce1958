"""What learns from labelled pairs: the fit of g, the regret learner, and Q-learning on g as a reward."""
