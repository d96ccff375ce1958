"""Show how far two results of the preference study depend on settings that its source takes for granted.

OMP_NUM_THREADS=1 python benchmarks/preference_settings.py
"""

from functools import partial

import numpy as np

from iggp.cli.console import print_table
from iggp.studies import preferences
from iggp.studies.evidence import mean, share
from iggp.studies.preferences.experiments import WorldTrial
from iggp.studies.preferences.learners.shaping import area_above, learning_curve
from iggp.studies.preferences.segments import LENGTH
from iggp.studies.preferences.world import NEAR_OPTIMAL

WORLDS, PAIRS = 30, 30_000


def measure(trial):
    """Whether each fit is near-optimal as greedy and as reward, and the areas above Q-learning's curves."""
    world = trial.world()
    pairs = trial.noiseless_pairs(world, PAIRS)
    fit = partial(preferences.fit, pairs, world.shape)
    tables = {
        "rate 2, 1,000 steps": fit(trial.rng("start")),
        "rate 2, 100 steps": fit(trial.rng("start"), steps=100),
        "rate 0.05, 1,000 steps": fit(trial.rng("start"), rate=0.05),
        "the prior of --pairs": preferences.fit_with_prior(pairs, world.shape),
    }
    good = {
        name: [world.scaled_return(use(g)) >= NEAR_OPTIMAL for use in (world.greedy, world.plan)]
        for name, g in tables.items()
    }
    areas = {
        name: [
            area_above(learning_curve(world, trial.rng("episodes"), rewards=rewards, decay_by_episode=slow))
            for rewards in (tables["rate 2, 1,000 steps"], None)
        ]
        for name, slow in {"every step": False, "every episode": True}.items()
    }
    return good, areas


def main():
    trials = [WorldTrial(number, 0, preferences.DEFAULT, "regret", LENGTH, None) for number in range(WORLDS)]
    good, areas = zip(*map(measure, trials), strict=True)
    rows = []
    for name in good[0]:
        uses = np.transpose([each[name] for each in good])
        rows.append([name, *(str(share(f"{use.sum()}, or", use)) for use in uses)])
    print_table(["fit", "near-optimal: greedy", "as reward"], rows)
    rows = []
    for name in areas[0]:
        on_g, on_true = np.transpose([each[name] for each in areas])
        rows.append([name, f"{on_g.mean():.1f}", f"{on_true.mean():.1f}", str(mean("gap", on_true - on_g))])
    print_table(["epsilon decays at", "area on g", "on the true reward", ""], rows)


if __name__ == "__main__":
    main()
