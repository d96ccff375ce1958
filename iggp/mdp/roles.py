"""Which of a game's roles is chance, and which is the agent."""

from collections.abc import Sequence

from gdl import PlayError, Term
from iggp.runtime.errors import InputError, unknown

CHANCE = "random"
"""As in GDL-II, the role of this name, in any letter case, takes each legal move with equal probability."""


def is_chance(role: str) -> bool:
    """Return whether the role with this name is chance."""
    return role.lower() == CHANCE


def players(roles: Sequence[Term]) -> list[Term]:
    """Return those of `roles` that decide, which are all but chance. Raises `PlayError` if there is none."""
    if deciding := [role for role in roles if not is_chance(role)]:
        return deciding
    raise PlayError(f"the game's only role is {roles[0]}, which is chance, so nobody decides anything")


def agent(roles: Sequence[Term], name: str | None = None) -> Term:
    """Return the player among `roles` that has this `name`, in any letter case, or by default the first.

    Raises `InputError` if the name is chance's or nobody's, and `PlayError` if chance is the only role.
    """
    choices = players(roles)
    if name is None:
        return choices[0]
    for role in choices:
        if role.lower() == str(name).lower():
            return role
    if is_chance(str(name)) and len(choices) < len(roles):
        raise InputError(f"the role {name} is chance, and decides nothing: choose from {', '.join(choices)}")
    raise unknown("role", str(name), choices)
