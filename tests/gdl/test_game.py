import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gdl
from gdl.engines import interpreter
from gdl.ground import grounding
from gdl.ground.asp.client import SolverLimits
from tests.gdl.games import BASE, PENNIES, TALLY


def legal_now_and_next(rules, engine):
    game = gdl.loads(BASE + rules, engine=engine)
    return game.legal(game.initial)["r"], game.legal(game.next(game.initial, {"r": "go"}))["r"]


@pytest.mark.parametrize(
    ("rules", "now", "then"),
    [
        ("(<= (won) (true s)) (<= (legal r bad) (not won))", "go", "bad go"),
        ("(<= (legal r yes) (or (and (true s) (not (true d))) (true d)))", "go yes", "go yes"),
        ("(<= a b) (<= b a) (<= a (true s)) (<= (legal r yes) b)", "go yes", "go"),
        ("(input r stop)", "go", "go"),
        ("(<= (legal r yes) (not (or (true d) (and (true s) (true x)))))", "go yes", "go"),
        ("(<= (legal r ?x) (distinct ?x s) (not (true (n ?x))) (true ?x))", "go", "d go"),
        ("(n 1) (n 2) (<= (legal r ?x) (n ?x) (n ?y) (not (distinct (f ?x) (f 2))))", "2 go", "2 go"),
        ("(<= (legal r yes) terminal (goal r 100) (legal r go))", "go", "go yes"),
        ("(distinct go go) (<= (legal r yes) (distinct go go))", "go", "go"),
        # Stratified on ground atoms only: a position is won if a move leads to one that is not.
        (
            "(to a b) (to b c) (<= (won ?x) (to ?x ?y) (not (won ?y))) (<= (legal r ?x) (won ?x))",
            "b go",
            "b go",
        ),
        (
            "(to a b) (<= (won b) (true s)) (<= (won ?x) (to ?x ?y) (not (won ?y))) (<= (legal r ?x) (won ?x))",
            "b go",
            "a go",
        ),
    ],
)
def test_small_cases(rules, now, then, engine):
    assert legal_now_and_next(rules, engine) == (tuple(now.split()), tuple(then.split()))


def test_names_keep_their_spelling(engine):
    game = gdl.loads(
        BASE + "(init (n 2147483648)) (init (n 007)) (init (n 7)) (init goal2-50) (init Red)", engine=engine
    )
    assert list(map(str, game.initial)) == ["Red", "goal2-50", "s", "(n 007)", "(n 2147483648)", "(n 7)"]


@pytest.mark.parametrize(
    ("rules", "cycle"),
    [
        ("(<= p (not q)) (<= q (not p))", "among p, q"),
        ("(<= p (not p))", "among p"),
        ("(<= p (true s) (not q)) (<= q p) (<= (legal r x) p)", "among p, q"),
        ("(to a b) (to b a) (<= (won ?x) (to ?x ?y) (not (won ?y)))", r"among \(won a\), \(won b\)"),
    ],
)
def test_unstratified_negation_is_refused_by_name(rules, cycle, engine):
    with pytest.raises(gdl.RulesError, match=cycle) as caught:
        gdl.loads(BASE + rules, engine=engine)
    assert caught.value.line == 2


def test_does_is_false_until_the_move_is_made(engine):
    rules = (
        "(<= moved (does r go)) (<= terminal moved) (<= (legal r idle) (not moved)) (<= (next e) terminal)"
    )
    with pytest.warns(gdl.GameWarning, match="depends on 'does'"):
        game = gdl.loads(BASE + rules, engine=engine)
    assert not game.is_terminal(game.initial)
    assert game.legal(game.initial) == {"r": ("go", "idle")}
    assert game.next(game.initial, {"r": "go"}) == {"d", "e"}


def test_a_game_that_lacks_keywords_plays_with_warnings(engine):
    with pytest.warns(gdl.GameWarning) as caught:
        game = gdl.loads(
            "(who b) (legal z go) (<= (legal ?r go) (who ?r)) (who b c) (<= x missing)", engine=engine
        )
    messages = "\n".join(str(warning.message) for warning in caught)
    assert all(
        word in messages for word in ["'role'", "'init'", "'goal'", "'terminal'", "who/2", "missing/0"]
    )
    assert (game.roles, len(game.initial), game.goals(game.initial)) == (("z", "b"), 0, {})
    assert game.playouts(3, max_steps=4).lengths.tolist() == [4, 4, 4]


def test_moves_are_terms_or_text_in_any_case(engine):
    game = gdl.loads(PENNIES, engine=engine)
    assert game.roles == ("even", "odd")
    exact = game.next(game.initial, {role: moves[-1] for role, moves in game.legal(game.initial).items()})
    typed = game.next(game.initial, {"ODD": " ( Show  tails )", "even": "(show TAILS)"})
    assert exact == typed == game.state("(round 1) (shown odd tails) (SHOWN even tails)")
    assert len({exact, typed, frozenset(exact), pickle.loads(pickle.dumps(exact))}) == 1
    assert game.goals(exact) == {"even": 100, "odd": 0}


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        (
            {"even": "(show edge)", "odd": "(show edge)"},
            r"\(show edge\) is not legal for even; .* \(show heads\)",
        ),
        ({"even": "(show heads)"}, "odd is given no move"),
        ({"even": "(show heads)", "EVEN": "(show tails)"}, "two moves"),
        ({"even": "(show heads)", "third": "(show heads)"}, "unknown role third: choose from even, odd"),
        ({"even": "(show ?x)", "odd": "(show edge)"}, "no variables"),
        ({"even": 3, "odd": None}, "expected a term"),
    ],
)
def test_a_bad_joint_move_raises(moves, message, engine):
    game = gdl.loads(PENNIES, engine=engine)
    with pytest.raises(gdl.PlayError, match=message):
        game.next(game.initial, moves)


def test_a_move_that_is_legal_only_elsewhere_raises(engine):
    game = gdl.loads(BASE + "(<= (legal r later) (true d))", engine=engine)
    with pytest.raises(gdl.PlayError, match="later is not legal"):
        game.next(game.initial, {"r": "later"})


@pytest.mark.parametrize(
    ("rules", "message"), [("(goal r 0)", "several"), ("(role q) (goal q much)", "whole number")]
)
def test_a_goal_that_is_not_one_number_raises(rules, message):
    game = gdl.loads(BASE + rules)
    with pytest.raises(gdl.PlayError, match=message):
        game.goals(game.initial)


def test_derive_checks_nothing_and_leaves_nothing_out(engine):
    game = gdl.loads(PENNIES + "(legal ghost boo) (goal ghost 1)", engine=engine)
    assert game.derive("next", game.initial) == ("(next (round 1))",)
    assert "(next (shown even nothing))" in game.derive("next", game.initial, {"even": "(show nothing)"})
    assert game.derive("legal", game.initial)[1:3] == ("(legal even (show tails))", "(legal ghost boo)")
    assert game.derive("goal", game.initial) == ("(goal even 0)", "(goal ghost 1)", "(goal odd 100)")
    assert game.derive("terminal", game.state(["(round 2)"])) == ("terminal",)
    assert game.statics[:2] == ("(after 0 1)", "(after 1 2)")


def test_a_state_outside_the_circuit_is_interpreted():
    game = gdl.loads(PENNIES)
    state = game.state(["(round 1)", "(shown even purple)", "(shown odd purple)"])
    assert game.goals(state) == {"even": 100, "odd": 0}
    assert game.is_terminal(game.next(state, {"even": "(show heads)", "odd": "(show edge)"}))


def test_a_state_can_go_from_one_game_to_another():
    first, second = gdl.loads(BASE), gdl.loads(BASE + "(init a) (<= (legal r back) (true d))")
    state = first.next(first.initial, {"r": "go"})
    assert [game.legal(state)["r"] for game in (second, first, second)] == [
        ("back", "go"),
        ("go",),
        ("back", "go"),
    ]


def test_a_state_cannot_be_changed():
    state = gdl.loads(BASE).initial
    for name in "facts", "anything":
        with pytest.raises(AttributeError):
            setattr(state, name, ())
    with pytest.raises(AttributeError):
        del state.facts


def test_an_engine_keeps_an_evaluation_for_just_as_long_as_its_state(engine):
    game = gdl.loads(PENNIES, engine=engine)
    state = game.state("(round 2)")
    evaluation, dead = game.reasoner.evaluate(state), weakref.ref(state)
    assert game.reasoner.evaluate(state).legal is evaluation.legal
    del state
    assert dead() is None
    # A new state often has the address of one that has just died.
    assert [game.is_terminal(game.state(f"(round {n})")) for n in (1, 2) * 5] == [False, True] * 5


def test_the_possible_terms_hold_all_that_play_reaches(engine):
    game = gdl.loads(PENNIES, engine=engine)
    (facts, actions), graph = game.reasoner.possible_terms(), game.graph()
    assert set(facts) >= set(graph.facts) and len(graph.facts) >= 8
    assert all(set(own) >= set(made) for own, made in zip(actions, graph.actions, strict=True))


def test_the_interpreter_refuses_what_needs_a_ground_program():
    assert gdl.loads(BASE).possible_atoms(gdl.NEXT) == ["(next d)", "(next s)"]
    with pytest.raises(gdl.LimitError, match="needs the circuit engine"):
        gdl.loads(BASE, engine="interpreter").possible_atoms(gdl.NEXT)


def test_several_starts(engine):
    game = gdl.loads(
        BASE.replace("(init s)", "") + "(<= (legal r ?x) (true (key ?x)))",
        engine=engine,
        starts=["(init (key a))", "(init d)"],
    )
    assert [game.legal(start)["r"] for start in game.starts] == [("a", "go"), ("go",)]
    assert (game.playouts(6).lengths > 0).tolist() == [True, False] * 3
    assert pickle.loads(pickle.dumps(game)).starts == game.starts
    with pytest.raises(gdl.RulesError, match="only 'init' facts"):
        gdl.loads(BASE, starts=["(key a)"])


def test_threads_share_a_game():
    game = gdl.loads(PENNIES)

    def walks(seed):
        random = np.random.default_rng(seed)
        return [list(game.reasoner.random_walk(game.initial, random, 5)) for _ in range(500)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(walks, range(4))) == list(map(walks, range(4)))


class TestLimits:
    @pytest.fixture(autouse=True)
    def small_limits(self, monkeypatch):
        monkeypatch.setattr(grounding, "UNBOUNDED_LIMITS", SolverLimits(seconds=0.3, size=2**18))
        monkeypatch.setattr(interpreter, "UNBOUNDED_LIMITS", SolverLimits(seconds=0.3))

    def load(self, rules):
        with pytest.warns(gdl.GameWarning, match="runs on the interpreter"):
            return gdl.loads(rules)

    def test_terms_that_grow_without_bound_still_play(self):
        game = self.load(TALLY)
        assert game.engine == "interpreter"
        assert (len(game.graph()), set(game.playouts(30).lengths)) == (5, {1, 2, 3})
        with pytest.raises(gdl.LimitError, match="too large for the circuit"):
            gdl.loads(TALLY, engine="circuit")

    @pytest.mark.parametrize(
        ("grown", "message"), [("(f ?x ?x)", "characters"), ("(s " * 50 + "?x" + ")" * 50, "deeper")]
    )
    def test_a_state_that_grows_too_large_is_refused(self, grown, message):
        game = self.load(BASE + f"(legal r on) (<= (next {grown}) (true ?x))")
        with pytest.raises(gdl.LimitError, match=message):
            for _ in range(30):
                game.initial = game.next(game.initial, {"r": "on"})

    def test_an_endless_relation_is_computed_on_demand_or_refused(self):
        numbers = BASE + "(num 0) (<= (num (s ?x)) (num ?x))"
        game = self.load(numbers + "(<= (legal r two) (num (s (s 0)))) (<= (legal r no) (num (s 1)))")
        assert game.legal(game.initial) == {"r": ("go", "two")}
        game = self.load(numbers + "(<= (legal r ?x) (num ?x))")
        with pytest.raises(gdl.LimitError, match="may grow without bound"):
            game.legal(game.initial)

    @pytest.mark.parametrize(
        ("limits", "message"),
        [
            (SolverLimits(seconds=0.2), "CPU seconds"),
            (SolverLimits(memory=50 * 2**20), "memory"),
            (SolverLimits(size=2**20), "1 MB"),
        ],
    )
    def test_a_huge_relation_falls_back_at_each_limit(self, limits, message, monkeypatch):
        monkeypatch.setattr(grounding, "LIMITS", limits)
        digits = " ".join(
            f"(digit {n}) (init (at {n} {n % 9})) (<= (next (at {n} ?x)) (digit ?x))" for n in range(10)
        )
        variables = " ".join(f"?x{n}" for n in range(8))
        rules = f"""{digits} (<= (code {variables}) (true d) (distinct (row {variables}) none)
            {" ".join(f"(digit ?x{n})" for n in range(8))})
            (<= (legal r open) (not (code {variables})) {" ".join(f"(true (at {n} ?x{n}))" for n in range(8))})"""
        with pytest.warns(gdl.GameWarning, match=message):
            game = gdl.loads(BASE + rules)
        assert game.legal(game.initial) == {"r": ("go", "open")}


RELAY = """(role ann) (role bob) (<= (init (baton ?r)) (first ?r)) (first ann) (init (lap 1))
(<= (legal ?r run) (true (baton ?r))) (<= (legal ?r rest) (role ?r) (not (true (baton ?r))))
(<= terminal (not (true (lap 1)))) (<= (goal ?r 50) (role ?r))"""


@pytest.mark.filterwarnings("error")
def test_a_start_state_replaces_the_rules_own(engine):
    game = gdl.loads(RELAY, engine=engine, starts=["(init (BATON bob)) (init (lap 2))"])
    assert list(game.initial) == ["(baton bob)", "(lap 2)"]
    assert game.legal(game.initial) == {"ann": ("rest",), "bob": ("run",)}


def test_what_a_start_state_takes_from_the_rules_is_named():
    starts = ["(init (baton ann)) (init (lap 2))", "(init (baton bob))"]
    with pytest.warns(gdl.GameWarning, match=r"start state 2 also holds \(lap 1\)"):
        assert list(gdl.loads(RELAY, starts=starts).starts[1]) == ["(baton bob)", "(lap 1)"]
    assert "also holds (lap 1)" in gdl.check(RELAY, starts=starts).findings[0].message
    with pytest.raises(gdl.Error, match="takes a list"):
        gdl.loads(RELAY, starts=starts[0])
