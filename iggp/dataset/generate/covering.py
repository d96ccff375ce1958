"""The covering sampler: random play, and beside it the rare states that it takes to test every rule.

Each split should have examples in which each rule of a target fires, examples that tell the rules from each of
their mutants, each goal value, and a fair share of terminal states. The training and test splits also get examples
that break the coincidences which would otherwise hold in them.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from gdl import MOVE_TARGETS, Game, Sample
from gdl.search import Aim, Candidates, find_examples, with_step_kinds
from iggp.dataset.audit.relabelling import unfired
from iggp.dataset.generate.quotas import Examples, Quota, deal_by_quota
from iggp.dataset.generate.sampling import Dealt, Played, Settings, Splits, unfinished_gaps, with_steps
from iggp.dataset.layout import SPLITS
from iggp.dataset.sets import Indices

_QUOTAS = {  # the sizes and turns of train, validate and test
    Aim.MOVE: Quota(sizes=Splits(4, 1, 1), turns=Splits(0, 2, 1)),
    Aim.ENDED: Quota(sizes=Splits(4, 1, 1), turns=Splits(0, 6, 1)),
    Aim.RULE: Quota(sizes=Splits(8, 2, 6), turns=Splits(3, 9, 5)),
    Aim.GOAL_VALUE: Quota(sizes=Splits(4, 1, 2), turns=Splits(4, 11, 6)),
    Aim.MUTANT: Quota(sizes=Splits(3, 1, 2), turns=Splits(8, 10, 7)),
}
_TERMINAL_SHARE = 0.1
_EXTRAS = 3  # for each episode: the most states, and the most steps, that train and test each get for pairs
_LISTED = 10  # line numbers that a gap shows
_ONLY_PLAY = (
    "its examples are the best that play found, with no search for rare states or near misses, "
    "because it is too large for the circuit or was not run on it"
)


def cover(game: Game, settings: Settings, random: np.random.Generator, played: Played | None = None) -> Dealt:
    """Play episodes of a game as the settings say, add what they lack, and return the examples, dealt into splits."""
    found = find_examples(game, settings.episodes, settings.max_steps, _wanted, random, played)
    extras, quota_of = _EXTRAS * settings.episodes, _quotas(found.played_states)
    quotas = [quota_of[kind.aim] for kind in found.kinds]
    targets = game.rulebook.targets
    if settings.split_by == "state":
        dealt = with_steps(_deal_states(found, quotas, extras, random), found.origins, random)
        if len(np.unique(found.origins)) == 1:  # the one state in which moves are made gives nothing away
            dealt |= {
                each: _deal_target(found, quotas, extras, each, random)
                for each in targets
                if each in MOVE_TARGETS
            }
    else:
        dealt = {target: _deal_target(found, quotas, extras, target, random) for target in targets}
    fired = found.of_states.sum(axis=0) + found.of_steps.sum(axis=0)
    idle = [
        unfired(kind.sentence, "unreachable" if n in found.proofs else "not found", found.proofs.get(n, ""))
        for n, kind in enumerate(found.kinds)
        if kind.aim is Aim.RULE and not fired[n]
    ]
    gaps = unfinished_gaps(found.unfinished, settings) + _gaps(found, dealt)
    return Dealt(*_chosen(found, dealt), idle, gaps, found.reachable)


def _quotas(played_states: int) -> dict[Aim, Quota]:
    """The quota of each aim. That of terminal states grows with the episodes."""
    ended, unit = _QUOTAS[Aim.ENDED], max(1, round(_TERMINAL_SHARE * played_states / 6))
    return _QUOTAS | {Aim.ENDED: ended._replace(sizes=Splits(*(unit * size for size in ended.sizes)))}


def _wanted(played_states: int) -> dict[Aim, int]:
    return {aim: sum(quota.sizes) for aim, quota in _quotas(played_states).items()}


def _deal_states(
    found: Candidates, quotas: Sequence[Quota], extras: int, random: np.random.Generator
) -> dict[str, Indices]:
    """Deal the states, each of which brings its steps."""
    holds = with_step_kinds(found.of_states, found.of_steps, found.origins)
    pair_values = zip(found.pair_values or (), (np.arange(len(holds)), found.origins), strict=False)
    return deal_by_quota(Examples(holds, found.played_states, list(pair_values)), quotas, extras, random)


def _deal_target(
    found: Candidates, quotas: Sequence[Quota], extras: int, target: str, random: np.random.Generator
) -> dict[str, Indices]:
    """Deal the examples of one target, without regard to the others."""
    on_move, own = target in MOVE_TARGETS, [n for n, kind in enumerate(found.kinds) if kind.target == target]
    holds = (found.of_steps if on_move else found.of_states)[:, own]
    pair_values = [(found.pair_values[on_move], np.arange(len(holds)))] if found.pair_values else []
    examples = Examples(holds, found.played_steps if on_move else found.played_states, pair_values)
    return deal_by_quota(examples, [quotas[n] for n in own], extras, random)


def _chosen(
    found: Candidates, dealt: dict[str, dict[str, Indices]]
) -> tuple[Sample, dict[str, dict[str, Indices]]]:
    """The sample of the examples that were dealt, and their places in it."""
    steps = np.unique(
        np.concatenate(
            [part for target in dealt if target in MOVE_TARGETS for part in dealt[target].values()]
        )
    )
    others = [
        part for target, parts in dealt.items() if target not in MOVE_TARGETS for part in parts.values()
    ]
    states = np.unique(np.concatenate([*others, found.origins[steps]]))
    return found.sample(states.astype(np.intp), steps.astype(np.intp)), {
        target: {
            split: np.searchsorted(steps if target in MOVE_TARGETS else states, parts[split])
            for split in SPLITS
        }
        for target, parts in dealt.items()
    }


def _gaps(found: Candidates, dealt: dict[str, dict[str, Indices]]) -> list[str]:
    """What the examples cannot show, beside the rules that fire in none."""
    gaps = [] if found.pair_values else [_ONLY_PLAY]
    for target in dealt:
        table = found.of_steps if target in MOVE_TARGETS else found.of_states
        trained, tested = (table[dealt[target][split]].any(axis=0) for split in ("train", "test"))
        kinds = (k for k in compress(found.kinds, np.ravel(trained & ~tested)) if k.target == target)
        lines = [str(place.line) for kind in kinds if kind.sentence and (place := kind.sentence[0].position)]
        if lines:
            listed = ", ".join(lines[:_LISTED] + ["..."] * (len(lines) > _LISTED))
            how = "can reach" if found.reachable else "was found to reach"
            gaps.append(
                f"no test example of {target} has the rules on line{'s' * (len(lines) > 1)} {listed} firing: "
                f"train has every state that play {how} in which they do"
            )
    return gaps
