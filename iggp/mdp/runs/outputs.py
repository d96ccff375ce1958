"""Analyses and learners' runs in BRIDGE's terms: the cells of its tables, and the contents of its JSON files."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from iggp.mdp.agents.learning import Measurement, Runs
from iggp.mdp.bridge.analysis import Analysis, StickyAnalysis
from iggp.mdp.table import MDP

SUMMARY, STICKY_SUMMARY, BOUNDS, LEARNING = "summary.csv", "summary_sticky.csv", "bounds.csv", "learning.csv"

_RETURNS = "reward_min", "reward_exploration", "reward_optimal", "reward_optimal_probability"
_OF_LEARNERS = "reward", "sample_complexity"
_ADDED = "role", "opponent", "seed", "start", "all_policies_equal"  # our columns, which follow BRIDGE's
COLUMNS = {
    SUMMARY: [
        *("mdp_name", "origin", "type", "base_mdp_name", "horizon", "num_actions", "num_states_consolidated"),
        *_RETURNS,
        *("reward_factor", "k_min", "epw", "min_state_action_occupancy", "min_sum_state_action_occupancy"),
        *("effective_horizon", "effective_horizon_simple"),
        *(f"{figure}_{learner}" for figure in _OF_LEARNERS for learner in ("ppo", "dqn", "gorp", "gorp_k_1")),
        *_ADDED,
    ],
    STICKY_SUMMARY: [
        *("mdp_name", "origin", "horizon", "num_actions", "num_states"),
        *("reward_min", "reward_random", "reward_optimal", "reward_factor", "k_min", "epw"),
        *(f"{figure}_{learner}" for figure in _OF_LEARNERS for learner in ("ppo", "dqn", "gorp", "sqirl")),
        *_ADDED,
        "effective_horizon",
    ],
    BOUNDS: [
        "mdp_name",
        *(f"log10_{bound}" for bound in ("effective_horizon", "worst_case", "covering_length", "epw", "ucb")),
        *("covering_length_lower", "covering_length_upper", "all_policies_equal"),
    ],
    LEARNING: ["mdp_name", "learner", "sticky", "sample_complexity", "reward", "setting", *_ADDED],
}


class WorkOutput(NamedTuple):
    """What one analysis, or one learner's measurement, adds to a folder of results."""

    rows: dict[str, dict[str, Any]]
    """Cells of the MDP's row, by table."""
    files: Mapping[str, dict[str, Any] | bytes]
    """JSON documents and trained policies, by what follows the MDP's name in their paths."""


def describe(name: str, mdp: MDP) -> dict[str, Any]:
    """Return the cells that need no analysis, for the `mdp` of this `name`."""
    kind = "reward_shaping" if mdp.source.base_mdp_name else "base"
    states = mdp.num_states + 1  # BRIDGE counts the end as a state
    sizes = {"horizon": mdp.steps, "num_actions": mdp.num_actions, "num_states_consolidated": states}
    source = mdp.source._asdict()
    if not mdp.source.observes:  # only a game with hidden information has this column
        del source["observes"]
    return {"mdp_name": name, "type": kind} | source | sizes


def of_analysis(analysis: Analysis, *, with_files: bool = True) -> WorkOutput:
    """Return the output of an `analysis`. A stochastic MDP has no bounds on GORP's rollouts.

    Without `with_files`, the slow document of the bounds for each k is left out.
    """
    row = {name: getattr(analysis, name) for name in (*_RETURNS, "k_min", "epw", "effective_horizon")}
    row |= analysis.occupancy._asdict()
    files = {"_analyzed.json": analyzed(analysis)}
    if analysis.mdp.deterministic:
        if with_files:
            files["_gorp_bounds.json"] = _gorp_bounds(analysis)
        row["effective_horizon_simple"] = round(analysis.effective_horizon_simple, 2)
    bounds = {f"log10_{name}": value for name, value in analysis.log10_bounds.items()}
    bounds["covering_length_lower"], bounds["covering_length_upper"] = analysis.covering_length
    equal = {"all_policies_equal": analysis.all_policies_equal}
    return WorkOutput({SUMMARY: row | equal, BOUNDS: bounds | equal}, files)


def analyzed(analysis: Analysis) -> dict[str, Any]:
    """Return the contents of BRIDGE's `_analyzed.json` for an `analysis`."""
    occupancies = analysis.occupancy._asdict()
    document = {"min_k": analysis.k_min, "epw": analysis.epw, "min_occupancy_results": occupancies}
    if not analysis.mdp.deterministic:
        return document
    simple, keys = {"effective_horizon": analysis.effective_horizon_simple}, ("ks", "ms", "gaps", "vars")
    lists = {key: [result[place] for result in analysis.simple_rollouts] for place, key in enumerate(keys)}
    return document | simple | {"effective_horizon_results": lists | simple}


def _gorp_bounds(analysis: Analysis) -> dict[str, Any]:
    mdp = analysis.mdp
    results = {
        str(k): {
            "effective_horizon": analysis.horizon_of(k, m),
            "sample_complexity": math.inf if m is None else mdp.steps**2 * mdp.num_actions**k * m,
        }
        for k, m in analysis.rollouts_by_k.items()
    }
    least = {key: min(result[key] for result in results.values()) for key in results["1"]}
    return least | {"k_results": results}


def of_sticky_analysis(analysis: StickyAnalysis) -> WorkOutput:
    """Return the output of an `analysis` under sticky actions."""
    returns = analysis.reward_min, analysis.reward_exploration, analysis.reward_optimal
    counts = {"num_states": analysis.num_states, "epw": analysis.epw}
    document: dict[str, Any] = counts | {"min_k": analysis.k_min, "greedy_returns": analysis.greedy_returns}
    document |= zip(("worst_return", "random_return", "optimal_return"), returns, strict=True)
    row: dict[str, Any]
    row = counts | {"k_min": analysis.k_min, "all_policies_equal": analysis.all_policies_equal}
    row["effective_horizon"] = analysis.effective_horizon
    row |= zip(("reward_min", "reward_random", "reward_optimal"), (round(r, 2) for r in returns), strict=True)
    return WorkOutput({STICKY_SUMMARY: row}, {f"_analyzed_sticky_{analysis.probability}.json": document})


def of_learning(learner: str, measured: Measurement, sticky: float | None) -> WorkOutput:
    """Return the output of what was `measured` of a `learner`, with actions this `sticky` or with None."""
    best, reward = measured.best, max(runs.reward for runs in measured.settings)
    cells = {f"reward_{learner}": reward, f"sample_complexity_{learner}": best.sample_complexity}
    if learner == "gorp":
        first = measured.settings[0]
        cells |= {"reward_gorp_k_1": first.reward, "sample_complexity_gorp_k_1": first.sample_complexity}
    setting = " ".join(f"{key}={value}" for key, value in best.setting.items())
    line: dict[str, Any] = {"learner": learner, "sticky": sticky, "sample_complexity": best.sample_complexity}
    cells["all_policies_equal"] = line["all_policies_equal"] = measured.all_policies_equal
    suffix = "" if sticky is None else f"_sticky_{sticky}"
    files: dict[str, dict[str, Any] | bytes] = {}
    for runs in measured.settings:
        stem = f"/{'_'.join([learner, *map(str, list(runs.setting.values())[:1])])}{suffix}"
        files[f"{stem}.json"] = _document(runs)
        files |= {f"{stem}_run{run}.npz": policy.to_bytes() for run, policy in enumerate(runs.policies)}
    table = SUMMARY if sticky is None else STICKY_SUMMARY
    return WorkOutput({table: cells, LEARNING: line | {"reward": reward, "setting": setting}}, files)


def _document(runs: Runs) -> dict[str, Any]:
    medians = {"median_sample_complexity": runs.sample_complexity, "median_final_return": runs.reward}
    each = {"sample_complexities": runs.costs.tolist(), "final_returns": runs.returns.tolist()}
    return {**medians, **each, **runs.setting, **runs.details}


def jsonable(value: Any) -> Any:
    """Return `value` with None in place of each infinity and NaN, which JSON lacks."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=float))
