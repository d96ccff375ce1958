"""Learn from pairs that you labelled yourself.

table = learn_from("pairs.csv", "learned").tables["table"]
"""

from pathlib import Path

import numpy as np
import pandas as pd

from iggp.mdp.arrays import Floats, Ints
from iggp.mdp.table import END
from iggp.studies.preferences.fitting import fit
from iggp.studies.preferences.pairfile import PairFile, name_steps
from iggp.studies.preferences.regret import fit_reward
from iggp.studies.preferences.segments import Pairs
from iggp.studies.preferences.world import World
from iggp.studies.results import Results
from iggp.studies.runs import Tables, fingerprint, generator, open_run
from iggp.studies.seat import Seat


def learn_from(
    path: str | Path,
    out: str | Path,
    *,
    seed: int = 0,
    game: str | Path | Seat | None = None,
    overwrite: bool = False,
) -> Results:
    """Fit g to a file of pairs, and write it with a summary.

    Without a game, states and actions are just names. With one, all three learners run, and are scored.
    With `overwrite`, an earlier study in `out` is deleted first.
    """
    file, seat = PairFile(path), Seat.of(game) if isinstance(game, str | Path) else game
    world = World(seat.mdp(seed)) if seat else None
    pairs = file.pairs_in(world) if world else file.pairs((number, 0) for number in range(len(file.steps)))
    contents = fingerprint([list(file.steps), pairs])
    settings = {"pairs": contents, "seed": seed, **(seat.settings() if seat else {})}
    with open_run("preferences", out, settings, overwrite) as run:
        run.require_same_code()
        rng = generator(seed, "your pairs")
        results = Results(_in_world(world, pairs, rng) if world else _by_name(file, pairs, rng), claims=[])
        results.save(run.drafts)
    return results


def _by_name(file: PairFile, pairs: Pairs, rng: np.random.Generator) -> Tables:
    """Fit a table with a row for each of the file's different steps, and one column."""
    g = fit(pairs, (len(file.steps), 1), rng)
    table = pd.DataFrame(list(file.steps)).assign(seen=_times_seen(pairs, g)[:, 0], g=g[:, 0])
    return _tables(table.sort_values(["state", "action"], ignore_index=True), _measures(pairs, g))


def _in_world(world: World, pairs: Pairs, rng: np.random.Generator) -> Tables:
    """Run the three learners, and list all legal actions of the states that the pairs visit."""
    g, reward = fit(pairs, world.shape, rng), fit_reward(world, pairs, rng)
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
    table.insert(4, "advantage", (table["g"] - table.groupby("state")["g"].transform("max")).round(9) + 0)
    return {"table": table, "summary": pd.DataFrame(list(measures.items()), columns=["measure", "value"])}
