"""Which of a game's roles decide, and which of those is the agent."""

from gdl import Game, Graph, PlayError, Term
from iggp.runtime.errors import InputError, unknown


def deciding(game: Game | Graph) -> list[Term]:
    """Return the roles that decide, which are all but chance. Raises `PlayError` if there is none."""
    if found := [role for role in game.roles if role != game.chance]:
        return found
    raise PlayError(f"the game's only role is {game.chance}, which is chance, so nobody decides anything")


def agent(game: Game | Graph, name: str | None = None) -> Term:
    """Return the deciding role that has this `name`, in any letter case, or by default the first.

    Raises `InputError` if the name is chance's or nobody's, and `PlayError` if chance is the only role.
    """
    choices = deciding(game)
    if name is None:
        return choices[0]
    for role in choices:
        if role.lower() == str(name).lower():
            return role
    if game.chance and game.chance.lower() == str(name).lower():
        raise InputError(f"the role {name} is chance, and decides nothing: choose from {', '.join(choices)}")
    raise unknown("role", str(name), choices)
