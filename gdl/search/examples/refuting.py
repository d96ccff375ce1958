"""Which mutants of a target's rules each of some given examples refutes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import pack
from gdl.errors import PlayError
from gdl.game import Game
from gdl.language.dependencies import needed
from gdl.language.rules import MOVE_TARGETS, TARGETS
from gdl.language.terms import Term
from gdl.search import mutants
from gdl.search.examples.mutant_monitor import MutantMonitor


def mutant_table(
    game: Game,
    target: str,
    backgrounds: NDArray[np.bool_],
    inputs: Sequence[Term],
    *,
    alterations: int = 200,
    seed: int = 0,
) -> tuple[list[mutants.Mutant], NDArray[np.bool_]]:
    """Return the mutants of the rules that a target needs, and in which examples each changes the target's atoms.

    Args:
        game: The game.
        target: The target's name.
        backgrounds: Which of `inputs` hold in each example, of shape (examples, inputs). Each is a reachable state,
            with a legal joint move if the target reads one.
        inputs: Atoms of `true` and `does`, in the game's own letter case.
        alterations: How many altered rules to draw from the whole game, beside all the deletions.
        seed: What decides the alterations.

    Returns:
        The mutants, and a table of shape (examples, mutants). One that was too large to ground is true nowhere.

    Raises:
        LimitError: If the game runs on the interpreter.
        PlayError: If an example has an atom that play cannot reach, or lacks a move.
    """
    propnet, relation = game.reasoner.propnet(), TARGETS[target]
    columns = {atom: column for column, atom in enumerate(propnet.inputs)}
    holds = np.zeros((len(backgrounds), len(columns)), np.bool_)
    for place in np.flatnonzero(backgrounds.any(axis=0)).tolist():
        if inputs[place] not in columns:
            raise PlayError(f"an example has {inputs[place]}, which play cannot reach")
        holds[:, columns[inputs[place]]] = backgrounds[:, place]
    facts, *of_roles = np.split(holds, len(propnet.facts) + propnet.role_starts[:-1], axis=1)
    moves = None
    if target in MOVE_TARGETS:
        if any((made.sum(axis=1) != 1).any() for made in of_roles):
            raise PlayError(f"an example of {target} needs one move for each role")
        moves = np.stack([made.argmax(axis=1) for made in of_roles], axis=1).astype(np.int32)

    read = {rule.head.symbol for rule in needed(game.rules, [relation])}
    altered = mutants.alterations(game.rulebook, alterations, np.random.default_rng(seed))
    drawn = [each for each in mutants.deletions(game.rulebook) + altered if each.relation in read]
    monitor = MutantMonitor(game, [], drawn)
    own = [number for number, (_, changed) in enumerate(monitor.pairs) if changed == relation]
    table = monitor.table(pack(np.ascontiguousarray(facts)), moves)[:, len(monitor.sentences) :]
    return [monitor.pairs[number][0] for number in own], table[:, own]
