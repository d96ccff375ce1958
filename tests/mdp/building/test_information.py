"""MDPs over information states, against a brute force over histories that uses only the rules."""

import itertools
import random
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import gdl
import iggp
from gdl import memory
from iggp import InputError
from iggp.mdp import END, View, build, load, solve
from iggp.play.players import InformationState
from tests.mdp.examples import outcomes

game_named = cache(iggp.game)
SMALL_CODE = "bulls_and_cows:digits=3,guesses=2"
DOORS = """
(role a) (role random) (init start) (side l) (side r) (side none) (door l) (door r)
(<= (legal random (hide ?s)) (true start) (side ?s)) (<= (legal random wait) (not (true start)))
(<= (legal a wait) (true start)) (<= (legal a (open ?d)) (door ?d) (not (true start)))
(<= (next (prize ?s)) (does random (hide ?s))) (<= (next won) (does a (open ?d)) (true (prize ?d)))
(<= (next over) (does a (open ?d))) (<= terminal (true over)) (<= (sees a tick) (true start))
(<= (goal a 90) (true won)) (<= (goal a 0) (true over) (not (true won)))
"""
LISTENING = """
(role a) (role random) (init start) (side l) (side r) (noise 1) (noise 2) (noise 3) (other l r) (other r l)
(<= (legal random (hide ?s)) (true start) (side ?s)) (<= (legal random ?n) (noise ?n) (not (true start)))
(legal a listen) (legal a stop) (<= (next over) (does a stop)) (<= terminal (true over)) (goal a 0)
(<= (next (at ?s)) (does random (hide ?s))) (<= (next (at ?s)) (true (at ?s)))
(<= (sees a ?s) (true (at ?s)) (not (does random 1))) (<= (sees a ?t) (true (at ?s)) (other ?s ?t) (does random 1))
"""


def first(game, known, role):
    return known.legal[0]


def superstitious(game, known, role):
    """Goes by all of its history, order included."""
    return random.Random(str([known, role])).choice(known.legal)


def advance(game, role, move, worlds, opponent):
    """Group what can follow a move by what the role learns. A world is a probability, a state and all histories."""
    groups = defaultdict(list)
    for chance, state, pasts in worlds:
        options = game.legal(state) | {role: [move]}
        for other in set(game.roles) - {role, game.chance} if opponent else ():
            history, had_choice = tuple(zip(*pasts[other], strict=True)) or ((), ())
            options[other] = [opponent(game, InformationState(options[other], history, had_choice), other)]
        joints = [dict(zip(game.roles, each, strict=True)) for each in itertools.product(*options.values())]
        for joint in joints:
            after, seen = game.next(state, joint), game.percepts(state, joint)
            histories = {
                each: (*pasts[each], ((joint[each], seen[each]), len(legal) > 1))
                for each, legal in game.legal(state).items()
            }
            news = game.goals(after)[role] if game.is_terminal(after) else game.legal(after)[role]
            groups[seen[role], news].append((chance / len(joints), after, histories))
    return groups


def by_histories(game, role, opponent):
    """The optimal return, and the probability of each sequence of observations, choices and reward, given its moves."""
    traces = Counter()

    def value(worlds, news, observed, trace):
        if isinstance(news, int):
            traces[*trace, news] += sum(chance for chance, *_ in worlds)
            return news * sum(chance for chance, *_ in worlds)
        totals = []
        for move in news:
            kept, longer = observed | {f"(did {move})"}, trace
            if len(news) > 1:
                kept = {each for each in kept if each.startswith(("(saw", "(did"))} | {f"(chose {move})"}
                longer = *trace, (frozenset(observed), news, move)
            totals.append(0)
            for (seen, later), group in advance(game, role, move, worlds, opponent).items():
                percepts = {f"({tense} {percept})" for percept in seen for tense in ("sees", "saw")}
                totals[-1] += value(group, later, kept | percepts, longer)
        return max(totals)

    start = [(1.0, game.initial, dict.fromkeys(game.roles, ()))]
    return value(start, game.legal(game.initial)[role], set(), ()), traces


def by_table(mdp):
    traces, names = Counter(), cache(lambda state: frozenset(mdp.state(state)))

    def walk(state, chance, trace):
        legal = tuple(mdp.labels.moves[move] for move in mdp.move_ids[state, : mdp.legal_counts[state]])
        for action, move in enumerate(legal):
            longer = (*trace, (names(state), legal, move)) if len(legal) > 1 else trace
            for after, reward, share in outcomes(mdp, state, action):
                if share and after == END:
                    traces[*longer, reward] += chance * share
                elif share:
                    assert reward == 0
                    walk(after, chance * share, longer)

    walk(0, 1.0, ())
    return solve(mdp).v[0], traces


def agree(game, role, opponent):
    best, traces = by_table(build(game, role, opponent))
    true_best, true_traces = by_histories(
        game, role, {"random": None, "first": first}.get(opponent, opponent)
    )
    assert best == approx(true_best) and traces == approx(true_traces)


def random_game(seed):
    """Three or four rounds of random tables. Legal moves and the ending depend on the hidden state."""
    rng, roles = random.Random(seed), ["a", "b", "random"]
    layers = [["s"], *([f"s{depth}{place}" for place in range(3)] for depth in range(rng.choice([3, 4])))]
    rules = ["(role a) (role b) (role random) (init s) (<= (sees a never) (true s) (true s00))"]
    for layer, following in zip(layers, [*layers[1:], []], strict=True):
        for state in layer:
            here = f"(true {state})"
            rules.append(f"(<= (goal a {rng.randrange(4)}) {here}) (<= (goal b {rng.randrange(4)}) {here})")
            if not following or (state != "s" and rng.random() < 0.15):
                rules.append(f"(<= terminal {here})")
                continue
            legal = [
                rng.choice(["p", "xy", "xy", "xy", "xyz" if role == "random" else "x"]) for role in roles
            ]
            rules += [
                f"(<= (legal {r} {m}) {here})" for r, own in zip(roles, legal, strict=True) for m in own
            ]
            for joint in itertools.product(*legal):
                body = " ".join([here, *(f"(does {r} {m})" for r, m in zip(roles, joint, strict=True))])
                rules.append(f"(<= (next {rng.choice(following)}) {body})")
                rules += [f"(<= (sees {r} {p}) {body})" for r in "ab" for p in "uv" if rng.random() < 0.2]
    return "\n".join(rules)


@settings(max_examples=24)
@given(st.integers(0, 10**6), st.sampled_from("ab"), st.sampled_from(["random", "first", superstitious]))
def test_random_games_agree_with_their_histories(seed, role, opponent):
    agree(gdl.loads(random_game(seed)), role, opponent)


@pytest.mark.parametrize("opponent", ["random", "first", superstitious])
@pytest.mark.parametrize("role", ["first", "second"])
def test_kuhn_poker_agrees_with_its_histories(role, opponent):
    agree(game_named("kuhn_poker"), role, opponent)


def test_bulls_and_cows_agrees_with_its_histories():
    agree(game_named("bulls_and_cows:digits=3,guesses=3"), "breaker", "random")


def test_the_interpreter_agrees_too():
    agree(iggp.game("kuhn_poker", "interpreter"), "second", superstitious)


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
@pytest.mark.parametrize("folder", ["ggp_python-ii_montyhall", "rg-montyHall", "unsw-gdl2-montyhall"])
def test_monty_hall(folder, reference, cli, tmp_path):
    (rules,) = (reference / "dialects" / folder).glob("rules.*")
    for options, value, observes in ([], 200 / 3, "percepts"), (["--whole-state"], 100, "state"):
        assert cli("mdp", "build", rules, "--out", tmp_path / "a.npz", "--overwrite", *options)[0] == 0
        mdp = load(tmp_path / "a.npz")
        assert (solve(mdp).v[0], mdp.source.observes, mdp.source.opponent) == (
            approx(value),
            observes,
            "random",
        )


@pytest.mark.parametrize(
    ("rules", "value"),
    [
        ("", 30),
        ("(<= (legal a sigh) (true (prize l)))", 60),
        ("(<= terminal (true (prize l))) (<= (goal a 90) (true (prize l)))", 60),
        ("(<= (goal a 50) (true (prize l)))", 30),
    ],
)
def test_legal_moves_and_the_ending_tell_the_agent_something_but_shaping_does_not(rules, value):
    game = gdl.loads(DOORS + rules + "(<= (next over) (does a sigh))")
    assert [
        solve(build(game, shaped=shaped)).v[0] + 50 / 3 * (shaped and "50" in rules)
        for shaped in (False, True)
    ] == approx([value] * 2)


def test_a_view_has_the_beliefs_and_takes_other_goals():
    graph = gdl.loads(DOORS).graph()
    view = View(graph)
    (belief,) = view.beliefs[view.states].toarray()
    assert {str(graph.state(s)): belief[s] for s in belief.nonzero()[0]} == approx(
        {f"(prize {side})": 1 / 3 for side in ("l", "r", "none")}
    )
    assert solve(view.mdp(goals=90 - view.goals)).v[0] == approx(60)
    assert View(graph, whole_state=True).beliefs is None


@pytest.mark.parametrize(
    ("name", "role"), [("kuhn_poker", "first"), ("kuhn_poker", "second"), (SMALL_CODE, "breaker")]
)
def test_the_environment_shows_what_the_table_does(name, role):
    pytest.importorskip("gymnasium")
    game = game_named(name)
    mdp, env = build(game, role), iggp.mdp.GameVectorEnv(game, 512, role=role)
    assert (mdp.labels.facts, mdp.labels.moves) == (env.features[role], env.moves[role])
    table = iggp.mdp.TableVectorEnv(mdp, 1, actions="moves").observe(np.flatnonzero(mdp.legal_counts > 1))
    (seen, _), shown, rng = env.reset(seed=0), set(), np.random.default_rng(0)
    for _ in range(8):
        shown |= set(map(bytes, np.hstack([seen["observation"], seen["action_mask"]])))
        seen, *_ = env.step(gdl.random_actions(seen["action_mask"], rng))
    assert shown == set(map(bytes, np.hstack([table["observation"], table["action_mask"]])))


@pytest.mark.parametrize("whole_state", [False, True])
@pytest.mark.parametrize("opponent", ["minimax", "seeded", "mcts:simulations=5", iggp.player("minimax")])
def test_no_opponent_reads_the_state(opponent, whole_state):
    with pytest.raises(InputError, match="reads the whole state"):
        View(game_named("kuhn_poker").graph(), opponent=opponent, whole_state=whole_state)


def test_a_player_is_asked_once_about_each_information_state():
    asked = []
    build(game_named("kuhn_poker"), opponent=lambda game, known, role: asked.append(known) or known.legal[0])
    assert len(asked) == len(set(asked)) == 3 * 2


def test_what_no_table_can_hold_is_refused(monkeypatch):
    with pytest.raises(gdl.LimitError, match="no end"):
        build(gdl.loads(LISTENING))
    with pytest.raises(InputError, match="cycle"):
        build(gdl.loads(LISTENING + "(role b) (legal b x) (legal b y)"), opponent=first)
    with pytest.raises(InputError, match="history"):
        build(game_named("kuhn_poker"), opponent=first, whole_state=True)
    graph = game_named("bulls_and_cows").graph()
    with pytest.raises(gdl.LimitError, match="limit of 100"):
        View(graph, max_states=100)
    monkeypatch.setattr(memory, "free_bytes", lambda: 4_000_000)
    with pytest.raises(gdl.LimitError, match="memory"):
        View(graph)
