"""From a name to its game: drawing the parts of a draft again until none is at fault."""

from collections import Counter
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from iggp.catalogue.fresh import playtests
from iggp.catalogue.fresh.composing.drafts import Draft
from iggp.catalogue.fresh.composing.outlines import AIM, GAME, MOVE, SIZE
from iggp.catalogue.fresh.composing.recipes import RECIPES
from iggp.catalogue.fresh.names import FreshName
from iggp.catalogue.fresh.playtests import PLAYOUTS, RandomPlay
from iggp.catalogue.fresh.structure import measured_level

FEWEST_STATES = 500
LEAST_SKILL = 10
"""How many points the first role must gain by playing well."""

_PLANS = Path(__file__).with_name("plans.json")
_ROUNDS = 10  # of mending one draft, before a wholly new one is drawn
_FEWEST_STEPS = 4  # of a random game, on average
_FEWEST_WITNESSES = 8  # different states in which a probe holds
_MATTERS = 10  # the fewest of a hundred random games in which each drawn literal must matter


@lru_cache(256)
def make(name: FreshName) -> Draft:
    """Return the game that has a name."""
    plans = suite_plans()
    return Draft(name, plans[str(name)] if str(name) in plans else find_plan(name))


@cache
def suite_plans() -> dict[str, dict[str, int]]:
    """Return what `find_plan` gives for each game of the fixed suite, which is stored to save the search."""
    return msgspec.json.decode(_PLANS.read_bytes(), type=dict[str, dict[str, int]])


def find_plan(name: FreshName) -> dict[str, int]:
    """Return the plan of the first draft of a name that has no fault."""
    plan, rounds = Counter[str](), 0
    while changes := faults(Draft(name, plan)):
        rounds += 1
        if GAME in changes or rounds == _ROUNDS:
            plan, rounds = Counter({GAME: plan[GAME] + 1}), 0
        else:
            plan.update(changes)
            again = [part for part in changes if part != SIZE and plan[part] % 2 == 0]
            plan.update(f"{part}/1" for part in again)  # the fault may lie with the feature below
    return {part: times for part, times in sorted(plan.items()) if times}


def faults(draft: Draft) -> dict[str, int]:
    """Return what to add to a draft's plan to draw its faulty parts again. It is empty if the draft is to be kept."""
    if measured_level(draft.rules) != draft.name.level:
        return {GAME: 1}
    if draft.repeats:
        return dict.fromkeys(draft.repeats, 1)
    recipe, play = RECIPES[draft.name.level], playtests.play_at_random(draft)
    if play.steps < _FEWEST_STEPS * PLAYOUTS:
        return {MOVE if 2 * play.stuck > PLAYOUTS else AIM: 1}
    if parts := _idle_parts(play, recipe.rarest):
        return dict.fromkeys(parts, 1)
    graph = playtests.enumerated(draft, recipe.most_states)
    if graph is None or len(graph) < FEWEST_STATES:
        return {SIZE: -1 if graph is None else 1}
    skill = playtests.skill(graph)
    return {GAME: 1} if skill is None else {AIM: 1} if skill < LEAST_SKILL else {}


def _idle_parts(play: RandomPlay, rarest: int) -> list[str]:
    """The parts with a probe that holds too seldom, less those that rest on another such part."""
    idle = {
        probe.part
        for probe, games, states in zip(play.probes, play.games, play.states, strict=True)
        if 100 * games < (rarest if probe.is_rule else _MATTERS) * PLAYOUTS or states < _FEWEST_WITNESSES
    }
    return sorted(part for part in idle if not any(other.startswith(f"{part}/") for other in idle))
