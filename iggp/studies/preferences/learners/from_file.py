"""Learn from a file of pairs that were labelled elsewhere.

table = learn_from("pairs.csv", "learned").tables["table"]
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from iggp.mdp import END
from iggp.runtime.arrays import Floats, Ints
from iggp.runtime.options import NonNegative, checked
from iggp.runtime.seeds import generator
from iggp.studies.game_setup import AnyGame, setup_of
from iggp.studies.preferences.learners.fitting import PRIOR, check_prior, fit_with_prior
from iggp.studies.preferences.learners.regret import fit_reward
from iggp.studies.preferences.pairfile import PairFile, name_steps
from iggp.studies.preferences.segments import Pairs
from iggp.studies.preferences.world import World
from iggp.studies.runs import StudyRun, Tables, fingerprint
from iggp.studies.study import Study, StudyResults


def learn_from(
    path: str | Path,
    out: str | Path,
    *,
    seed: int = 0,
    game: AnyGame | None = None,
    prior: float = PRIOR,
    **options: Any,
) -> StudyResults:
    """Fit g to a file of labelled pairs, under a prior, and write it with a summary.

    Args:
        path: A CSV file with a row for each step.
        out: A folder that is new or empty, or that holds a run on the same pairs.
        seed: The same seed gives the same results.
        game: The game that the pairs come from. With it, all three learners run and are scored. Without it, states
            and actions are just names.
        prior: The standard deviation of the prior on each entry of g, in log-odds.
        **options: `overwrite` and the other fields of `iggp.studies.runs.RunOptions`.

    Returns:
        The tables `table` and `summary`, and no claims.

    Raises:
        InputError: If the file is malformed or does not fit the game, the prior is out of range, or the folder
            cannot be used.
    """
    checked("seed", seed, NonNegative)
    check_prior(prior)
    file, setup = PairFile(path), setup_of(game)
    world = World(setup.mdp(seed)) if setup else None
    pairs = file.pairs_in(world) if world else file.pairs((number, 0) for number in range(len(file.steps)))
    contents = fingerprint([list(file.steps), pairs])
    settings = {"pairs": contents, "seed": seed, "prior": prior, **(setup.settings() if setup else {})}

    def gather(run: StudyRun) -> Tables:
        run.require_same_code()
        rng = generator(seed, "given pairs")
        return _in_world(world, pairs, prior, rng) if world else _by_name(file, pairs, prior)

    return Study("preferences", settings, gather).run(out, **options)


def _by_name(file: PairFile, pairs: Pairs, prior: float) -> Tables:
    """Fit a table with a row for each of the file's different steps, and one column."""
    g = fit_with_prior(pairs, (len(file.steps), 1), prior)
    table = pd.DataFrame(list(file.steps)).assign(seen=_times_seen(pairs, g)[:, 0], g=g[:, 0])
    return _tables(table.sort_values(["state", "action"], ignore_index=True), _measures(pairs, g))


def _in_world(world: World, pairs: Pairs, prior: float, rng: np.random.Generator) -> Tables:
    """Run the three learners, and list all legal actions of the states that the pairs visit."""
    g, reward = fit_with_prior(pairs, world.shape, prior), fit_reward(world, pairs, rng)
    policies = {"greedy": world.greedy(g), "as-reward": world.plan(g), "regret": world.plan(reward)}
    seen = _times_seen(pairs, g)
    listed = world.mdp.legal & seen.any(axis=1, keepdims=True)
    states, actions = name_steps(world, *np.nonzero(listed))
    columns = {"seen": seen, "g": g, "reward": reward} | {f"policy_{n}": p for n, p in policies.items()}
    table = pd.DataFrame({"state": states, "action": actions} | {n: c[listed] for n, c in columns.items()})
    scores = {f"scaled return, {name}": world.scaled_return(policy) for name, policy in policies.items()}
    return _tables(table, _measures(pairs, g) | scores)


def _times_seen(pairs: Pairs, g: Floats) -> Ints:
    states, actions = pairs.segments
    seen = np.zeros(g.shape, np.int64)
    np.add.at(seen, (states[states != END], actions[states != END]), 1)
    return seen


def _measures(pairs: Pairs, g: Floats) -> dict[str, float]:
    scores, lengths = pairs.segments.total(g), (pairs.segments.states != END).sum(axis=2)
    agreement = ((scores[:, 0] - scores[:, 1]) * (pairs.labels - 0.5) > 0)[pairs.labels != 0.5]
    return {
        "pairs": len(pairs.labels),
        "share tied": pairs.ties,
        "share with unequal lengths": np.mean(lengths[:, 0] != lengths[:, 1]),
        "share of untied labels that g fits": agreement.mean() if len(agreement) else np.nan,
    }


def _tables(table: pd.DataFrame, measures: dict[str, float]) -> Tables:
    advantages = (table["g"] - table.groupby("state")["g"].transform("max")).round(9) + 0  # never -0.0
    table.insert(list(table).index("g") + 1, "advantage", advantages)
    return {"table": table, "summary": pd.DataFrame(list(measures.items()), columns=["measure", "value"])}
