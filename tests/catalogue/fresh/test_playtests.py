from fractions import Fraction
from functools import cache
from itertools import product

import pytest

import gdl
import iggp
from gdl import Literal, Rule, term
from iggp.catalogue.fresh import making, playtests
from iggp.catalogue.fresh.composing.drafts import Draft
from iggp.catalogue.fresh.composing.templates import Clause, Paragraph
from iggp.catalogue.fresh.names import FreshName

NAME = FreshName(1, 1)


def expected(game, choose):
    """The first role's expected value, if it `choose`s among its moves' values and the others move at random."""

    def mean(values):
        return Fraction(sum(values), len(values))

    @cache
    def value(state):
        if game.is_terminal(state):
            return game.goals(state)[game.roles[0]]
        own, *others = game.legal(state).values()
        joints = [
            [dict(zip(game.roles, (move, *rest), strict=True)) for rest in product(*others)] for move in own
        ]
        return (choose or mean)([mean([value(game.next(state, joint)) for joint in each]) for each in joints])

    return value(game.initial)


@pytest.mark.parametrize("name", ["nim", "lowest_bid:cards=3", "rock_paper_scissors"])
def test_skill_is_what_plain_recursion_gives(name):
    game = iggp.game(name)
    assert playtests.skill(game.graph()) == pytest.approx(
        expected(game, max) - expected(game, None), abs=1.01
    )


@pytest.mark.parametrize(
    "rules",
    [
        "(legal r go) (legal r wait) (<= (next a) (does r wait)) (goal r 100)",
        "(<= (legal r go) (true b)) (goal r 100)",
        "(legal r go) (<= (goal r 100) (true a))",
        "(legal r go) (goal r 100) (goal r 0)",
    ],
    ids=["endless", "stuck", "no goal", "two goals"],
)
def test_an_unsound_game_has_no_skill(rules):
    game = gdl.loads(f"(role r) (init a) (<= (next b) (does r go)) (<= terminal (true b)) {rules}")
    assert playtests.skill(game.graph()) is None


def test_the_limit_on_states_is_exact():
    states = len(iggp.game(str(NAME)).graph())
    assert len(playtests.enumerated(making.make(NAME), states)) == states
    assert playtests.enumerated(making.make(NAME), states - 1) is None


@pytest.mark.parametrize(
    ("body", "drawn"),
    [
        (["(true (clock t1))", "(true (clock t2))"], []),
        (["(true (clock t5))", "(true (clock ?t))"], ["(true (clock ?t))"]),
    ],
    ids=["a rule that never fires", "a literal that never matters"],
)
def test_an_idle_part_is_blamed(body, drawn):
    draft = Draft(NAME, making.suite_plans()[str(NAME)])
    body, drawn = (tuple(Literal(term(atom)) for atom in atoms) for atoms in (body, drawn))
    rule = Rule(term("terminal"), body)
    draft.rules.append(rule)
    draft.paragraphs.append(Paragraph("", (Clause(rule, drawn),), "planted"))
    assert "planted" in making.faults(draft)
