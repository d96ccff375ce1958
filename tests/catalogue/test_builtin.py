"""The built-in games against Python models of their rules, and against what is known of them."""

import random
import warnings
from functools import cache
from itertools import permutations, product

import numpy as np
import pytest

import iggp
from iggp.catalogue import builtin
from iggp.catalogue.sizes import SIZED
from iggp.dataset.typing.typ import parse_types
from iggp.play.roles import deciding
from tests.catalogue import models

OTHER_SIZES = [
    "bulls_and_cows:digits=3,guesses=2",
    "chomp:columns=2,rows=6",
    "connect_four:columns=4,rows=5,k=3",
    "hanoi:discs=2,spare=3",
    "hex:side=6",
    "kuhn_poker:cards=5",
    "lights_out:columns=2,rows=3",
    "lowest_bid:cards=6",
    "mnk:columns=5,rows=3,k=3",
    "nim:heaps=2,largest=11",
    "pig:target=20,turns=3",
    "queens:side=5",
    "reversi:side=6",
    "sliding_puzzle:columns=2,rows=3,distance=3",
]


@cache
def load(name):
    with warnings.catch_warnings(action="error"):
        return iggp.game(name)


def model_of(request):
    name, _, settings = request.partition(":")
    size = {key: int(value) for key, value in (each.split("=") for each in settings.split(",") if each)}
    if name == "sliding_puzzle":
        size["start"] = [fact.args for fact in load(request).initial if fact.name == "cell"]
    return getattr(models, name)(**size)


def play_beside(game, model, chooser):
    """Play one random game in both, checking that they agree, and yield each state and joint move."""
    state, choices = game.initial, next(model)
    while True:
        assert not game.is_terminal(state)
        assert game.goals(state).keys() == set(deciding(game))
        expected = {role: set(choices.get(i, ["noop"])) for i, role in enumerate(game.roles)}
        assert {role: set(moves) for role, moves in game.legal(state).items()} == expected
        joint = {role: chooser.choice(sorted(moves)) for role, moves in expected.items()}
        yield state, joint
        state = game.next(state, joint)
        try:
            choices = model.send([moves[joint[game.roles[i]]] for i, moves in choices.items()])
        except StopIteration as end:
            assert game.is_terminal(state)
            assert game.goals(state) == dict(zip(deciding(game), end.value, strict=True))
            yield state, None
            return


def has_types(signature, terms, kinds):
    return all(
        any(
            m.symbol == term.symbol and has_types(signature, term.args, m.args)
            for m in signature.members(kind)
        )
        for term, kind in zip(terms, kinds, strict=True)
    )


@pytest.mark.parametrize("name", builtin.names() + OTHER_SIZES)
def test_play_matches_the_model_and_the_types(name):
    game, chooser = load(name), random.Random(0)
    atoms = {atom for atom in game.statics if atom.name != "init"}
    for _ in range(60):
        for state, joint in play_beside(game, model_of(name), chooser):
            for target in "legal", "goal", "terminal":
                atoms.update(game.derive(target, state))
            atoms.update(game.derive("next", state, joint) if joint else ())
            atoms.update(game.derive("sees", state, joint) if joint and game.has_percepts else ())
    signature = parse_types(iggp.source(name).types)
    untyped = [a for a in atoms if not has_types(signature, a.args, signature.relations[a.symbol].args)]
    assert not untyped


def test_a_poker_player_sees_its_own_card_the_bets_and_a_showdown():
    game = load("kuhn_poker")
    dealt = game.next(game.initial, deal := {"first": "noop", "second": "noop", "random": "(deal 3 1)"})
    assert game.percepts(game.initial, deal) == {"first": ("(own 3)",), "second": ("(own 1)",), "random": ()}
    raised = game.next(dealt, bet := {"first": "(say bet)", "second": "noop", "random": "noop"})
    assert game.percepts(dealt, bet) == {"first": (), "second": ("(heard bet)",), "random": ()}
    called, folded = (
        game.percepts(raised, bet | {"first": "noop", "second": f"(say {w})"}) for w in ("call", "fold")
    )
    assert called == {"first": ("(heard call)", "(shown 1)"), "second": ("(shown 3)",), "random": ()}
    assert folded == {"first": ("(heard fold)",), "second": (), "random": ()}


def test_the_breaker_sees_only_the_numbers_of_bulls_and_cows():
    game = load("bulls_and_cows")
    for (a, b), (c, d) in product(permutations("1234", 2), repeat=2):
        hide = {"breaker": "noop", "random": f"(hide {a} {b})"}
        assert game.percepts(game.initial, hide)["breaker"] == ()
        seen = game.percepts(game.next(game.initial, hide), {"breaker": f"(guess {c} {d})", "random": "noop"})
        assert seen["breaker"] == (f"(bulls n{(a == c) + (b == d)})", f"(cows n{(a == d) + (b == c)})")


def successors(graph, state):
    return graph.targets[graph.offsets[state] : graph.offsets[state + 1]].tolist()


def fold(graph, leaf, combine):
    """A value of the start state, worked back from the terminal states. A cycle would overflow the stack."""

    @cache
    def value(state):
        if graph.terminal[state]:
            return leaf(graph.goals[state].tolist())
        return combine([value(after) for after in successors(graph, state)])

    return value(int(graph.starts[0]))


@pytest.mark.parametrize(
    ("name", "states"),
    [
        ("tictactoe", 5478),
        ("mnk:columns=3,rows=3,k=3", 5478),
        ("connect_four:columns=4,rows=4", 161_029),
        ("kuhn_poker", 55),
        ("queens", 2057),
        ("peg_solitaire", 3016),
    ],
)
def test_known_state_counts(name, states):
    assert len(load(name).graph()) == states


def test_known_endings():
    graph = load("tictactoe").graph()
    assert np.unique(graph.goals[graph.terminal, 0], return_counts=True)[1].tolist() == [316, 16, 626]
    assert fold(graph, lambda _: 1, sum) == 255_168


@pytest.mark.parametrize(
    ("name", "solutions"), [("queens", 92), ("queens:side=5", 10), ("peg_solitaire", 29_760)]
)
def test_known_numbers_of_solutions(name, solutions):
    assert fold(load(name).graph(), lambda goals: goals == [100], sum) == solutions


@pytest.mark.parametrize(
    ("name", "moves"),
    [
        ("hanoi", 7),
        ("hanoi:discs=5,spare=0", 31),
        ("lights_out", 5),
        ("river_crossing", 7),
        ("sliding_puzzle", 4),
        ("sliding_puzzle:columns=3,rows=2,distance=11", 11),
    ],
)
def test_shortest_solutions(name, moves):
    assert (
        fold(load(name).graph(), lambda goals: 0 if goals == [100] else np.inf, lambda n: 1 + min(n)) == moves
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tictactoe", 50),
        ("mnk:columns=4,rows=3,k=3", 100),
        ("hex:side=3", 100),
        ("chomp", 100),
        ("nim", 100),
        ("nim:heaps=3,largest=3", 0),
        ("reversi", 0),
    ],
)
def test_known_values_for_the_first_player(name, value):
    graph = load(name).graph()
    # Each state has a value with the first player to move, and one with the second.
    values = fold(graph, lambda goals: goals[:1] * 2, lambda v: (max(b for _, b in v), min(a for a, _ in v)))
    assert values[0] == value


@pytest.mark.parametrize(
    "name", ["lowest_bid", "rock_paper_scissors", "twenty_one", "river_crossing", "reversi"]
)
def test_every_state_has_goals_and_leads_to_an_end(name):
    graph = load(name).graph()
    assert (graph.goals >= 0).all()
    assert ((np.diff(graph.offsets) > 0) != graph.terminal).all()
    assert fold(graph, lambda _: 0, lambda lengths: 1 + max(lengths)) <= 21


@pytest.mark.parametrize("name", SIZED)
def test_the_files_are_the_usual_size(name):
    settings = ",".join(f"{key}={value}" for key, value in SIZED[name].usual.items())
    assert builtin.build(f"{name}:{settings}") == builtin.build(name)


def test_a_size_has_one_name():
    assert builtin.build("mnk:k=3, columns=5") == builtin.build("mnk:columns=5,rows=4,k=3")
    assert builtin.build("mnk:k=3, columns=5")[0] == "mnk_5x4x3"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tictactoe:side=4", "tictactoe takes no size: those that do are bulls_and_cows, chomp"),
        ("hex:5", "write it like hex:side=4"),
        ("hex:", "write it like hex:side=4"),
        ("hex:width=5", "'width': choose from side"),
        ("hex:side=14", "side must be 2 to 13, not '14'"),
        ("hex:side=five", "side must be 2 to 13"),
        ("hex:side=3,side=4", "side is given twice"),
        ("reversi:side=5", "4 or 6 or 8"),
        ("connect_four:columns=3,rows=3", "no line of k=4 fits"),
        ("nim:heaps=6", "largest=6 or more"),
        ("sliding_puzzle:columns=2,rows=2,distance=7", "distance=7 is too far"),
    ],
)
def test_bad_sizes(name, message):
    with pytest.raises(iggp.InputError, match=message):
        iggp.source(name)
