"""Random Prolog programs for a small game, and what SWI-Prolog says of them in every reachable state.

Each program is the game's true `next` with one clause added or narrowed, so that some are right and most wrong.
"""

import random
import re
import subprocess
import warnings
from itertools import product
from typing import NamedTuple

import clingo

import gdl
import iggp
from iggp.dataset.atoms import flatten
from iggp.dataset.typing.inference import infer_types
from iggp.ilp.scoring.predictions import table_of

GAME = """
(role ann) (role bo) (init (turn ann)) (other ann bo) (other bo ann) (after 1 2) (after 2 3)
(spot 1) (spot 2) (spot 3)
(<= (legal ?p (light ?x)) (true (turn ?p)) (spot ?x) (not (true (lit ?x))))
(<= (legal ?p rest) (role ?p) (not (true (turn ?p))))
(<= (next (lit ?x)) (does ?p (light ?x))) (<= (next (lit ?x)) (true (lit ?x)))
(<= (next (turn ?q)) (true (turn ?p)) (other ?p ?q))
(<= terminal (true (lit 1)) (true (lit 2)) (true (lit 3))) (<= (goal ?p 50) (role ?p))
"""
TRUE_CLAUSES = [
    ("next_lit(#X)", "does_light(#_, X)"),
    ("next_lit(#X)", "true_lit(#X)"),
    ("next_turn(#X)", "true_turn(#Y), other(Y, X)"),
]
GIVEN = [
    "true_lit(#@)",
    "true_turn(#@)",
    "does(#@, @)",
    "does_light(#@, @)",
    "after(@, @)",
    "spot(@)",
    "role(@)",
]
TESTS = ["@ = @", "@ = @", "@ \\= @", "@ == @", "@ \\== @", "dif(@, @)"]
HELPER_NAMES = ["any", "constant", "near", "iggp_some_1", "iggp_formula_1", "some", "member", "bare"]

_DRIVER = """
:- set_prolog_flag(optimise_unify, false).
:- style_check(-singleton), style_check(-discontiguous), style_check(-no_effect).
:- dynamic true_lit/1, true_turn/1, does/2, does_light/2, true_cell/3, true_control/1, true_step/1.
dummy.
:- dynamic job/3.
:- use_module(library(aggregate)), use_module(library(lists)), use_module(library(apply)).
% What these load on first use must not count against the limit of inferences.
:- list_to_set([a], L), nth1(1, L, _), setof(X, member(X-_, [1-2]), S), max_list(S, _), dif(_, _),
    aggregate_all(max(Y), member(Y, S), _), aggregate_all(set(Y), member(Y, S), _).
enter(E) :-
    abolish_all_tables,
    forall(example(_, Fact), retractall(Fact)),
    forall(example(E, Fact), assertz(Fact)).
holds(Module, Ids, E, Atom) :-
    Atom =.. [Name | Args],
    (Ids == ids -> Goal =.. [Name, E | Args] ; Goal = Atom),
    current_predicate(Name, Module:Goal),
    call_with_inference_limit(once(Module:Goal), 20000, Result),
    (Result == inference_limit_exceeded -> throw(loops) ; true).
answers(Module, Ids, Found) :-
    catch(findall(N-K, (id(N, E), enter(E), asked(K, Atom), holds(Module, Ids, E, Atom)), Found), _, fail).
report(Plain, Tabled, Ids) :-
    (answers(Plain, Ids, Found) -> How = plain ; answers(Tabled, Ids, Found) -> How = tabled ; How = none),
    format("~w ~w~n", [How, Found]).
"""


class Drawn(NamedTuple):
    clauses: list[tuple[str, str]]
    """Heads and bodies, with `#` where an example's id would go."""
    has_ids: bool
    name = "drawn.pl"

    def text(self, module=None):
        """The program. In a module it is for SWI-Prolog 9.0.4, whose last calls need a goal after them."""
        prefix, dummy = (f"{module}:", ", dummy") if module else ("", "")
        text = "".join(f"{prefix}({head} :- {body}{dummy}).\n" for head, body in self.clauses)
        text = text if module else "".join(f"{head} :- {body}.\n" for head, body in self.clauses)
        return text.replace("(#)", "(E)" if self.has_ids else "").replace("#", "E, " if self.has_ids else "")

    def predicates(self):
        heads = (re.sub(r"\[.*\]", "list", head) for head, _ in self.clauses)
        arities = {head.partition("(")[0]: head.count(",") + ("(#)" not in head) for head in heads}
        return [f"{name}/{arity + self.has_ids}" for name, arity in arities.items()]


def draw_program(seed):
    """A program with unsafe heads, recursion, compound terms, and negations and tests of unbound variables."""
    draw = random.Random(seed)

    def term():
        simple = draw.choice([*"XXXXYYYZZ_", "1", "2", "ann", "rest"])
        return f"f({simple})" if draw.random() < 0.06 else simple

    def filled(shape):
        return re.sub("@", lambda _: term(), shape)

    def goal(lower, own, depth):
        kind = draw.random()
        if kind < 0.2 and depth < 2:
            return f"\\+ ({body(lower, [], depth + 1)})"
        if kind < 0.26 and depth < 2:
            return f"({body(lower, own, depth + 1)} ; {body(lower, own, depth + 1)})"
        return filled(draw.choice(draw.choice([GIVEN, GIVEN, TESTS, lower + own or GIVEN])))

    def body(lower, own=(), depth=0):
        return ", ".join(
            goal(lower, list(own), depth) for _ in range(draw.choice([1, 1, 2, 2, 3][: 5 - depth]))
        )

    clauses, lower = [], []
    for name in draw.sample(HELPER_NAMES, draw.randint(1, 3)):
        shape = draw.choice([f"{name}(#@)", f"{name}(#@, @)", f"{name}(#@, @)"])
        clauses += [(filled(shape), body(lower)) for _ in range(draw.randint(1, 2))]
        if (kind := draw.random()) < 0.35:  # recursion that ends, along `after`
            head, call = (filled(shape.replace("@", variable, 1)) for variable in "XW")
            step = draw.choice(["after(X, W)", "after(W, X)"])
            clauses.append((head, ", ".join([step, *draw.sample([call, body(lower)], draw.randint(1, 2))])))
        elif kind < 0.5:
            clauses.append((filled(shape), f"{body(lower, [shape])}, {filled(shape)}"))
        lower.append(shape)

    def use(shapes):
        call = draw.choice(["", "", "\\+ "]) + filled(draw.choice(shapes))
        return ", ".join(draw.sample([call, call, body(lower)], 3)[: draw.randint(1, 2)])

    targets = list(TRUE_CLAUSES)
    head, true_body = targets[place := draw.randrange(len(targets))]
    callable_ = [lower[-1]] * 4 + (["next_lit(#@)"] if head.startswith("next_turn") else [])
    if draw.random() < 0.6:
        targets.append((head, use(callable_)))
    else:
        targets[place] = head, ", ".join(draw.sample([true_body, use(callable_)], 2))
    return Drawn(targets + clauses, has_ids=draw.random() < 0.3)


def with_arithmetic(drawn):
    """The same program with a comparison that always holds in each clause, so that none of them is plain."""
    return drawn._replace(clauses=[(head, f"{body}, 1 < 2") for head, body in drawn.clauses])


class Reference(NamedTuple):
    how: str
    """`clingo`, `plain`, `tabled` if plain SWI-Prolog loops, or `none` if the host gives no answer."""
    holds: set[tuple[int, int]]
    """Pairs of an example and the place of an atom that holds in it."""


class Bench:
    """A game, a task of all its reachable states or moves, and one of a few of them to score on."""

    def __init__(self, rules=GAME, target="next"):
        self.game = game = gdl.loads(rules)
        self.types = infer_types(game.rulebook)
        examples, states = [], [game.initial]
        for state in states:
            examples += [] if target in gdl.MOVE_TARGETS else [(state, {})]
            for moves in () if game.is_terminal(state) else product(*game.legal(state).values()):
                joint = dict(zip(game.roles, moves, strict=True))
                after = game.next(state, joint)
                states += [after] * (after not in states)
                examples += [(state, joint)] if target in gdl.MOVE_TARGETS else []
        backgrounds, positives = [], []
        for state, joint in examples:
            atoms = [
                *(gdl.Term("does", pair) for pair in joint.items()),
                *(gdl.Term("true", [f]) for f in state),
            ]
            backgrounds.append([flatten(atom) for atom in sorted(atoms)])
            positives.append(list(map(flatten, game.derive(target, state, joint or None))))
        statics = [flatten(rule.head) for rule in game.rules if not rule.body and rule.head.name != "init"]
        labels = table_of(positives).over(self.types.atoms(target))
        self.everything = iggp.Task(statics, table_of(backgrounds), labels)
        self.truth = {(n, int(k)) for n in range(len(positives)) for k in labels.row(n)}
        self.few = self.everything[:2]

    def references(self, programs, swipl, folder):
        """What its own host says of each program."""
        prolog = iter(self.from_prolog([each for each in programs if isinstance(each, Drawn)], swipl, folder))
        return [
            next(prolog) if isinstance(each, Drawn) else self.from_clingo(each.text()) for each in programs
        ]

    def from_clingo(self, text):
        """Ask clingo for the one answer set of each example."""
        task, control, holds = self.everything, clingo.Control(["--models=2"], logger=lambda *_: None), set()
        inputs = {atom: clingo.parse_term(atom) for atom in task.backgrounds.spellings}
        places = {clingo.parse_term(atom): place for place, atom in enumerate(task.atoms)}
        facts = [*(f"{fact}." for fact in task.statics), *(f"#external {atom}." for atom in inputs)]
        shown = {f"#show {atom.name}/{len(atom.arguments)}." for atom in places}
        try:
            control.add("\n".join([text, *facts, *shown]))
            control.ground()
        except RuntimeError:
            return Reference("none", holds)
        for number in range(len(task)):
            background = set(task.backgrounds[number])
            for atom, symbol in inputs.items():
                control.assign_external(symbol, atom in background)
            with control.solve(yield_=True) as handle:
                models = [model.symbols(shown=True) for model in handle]
            if len(models) != 1:
                return Reference("none", holds)
            holds |= {(number, places[atom]) for atom in models[0] if atom in places}
        return Reference("clingo", holds)

    def from_prolog(self, programs, swipl, folder):
        """Ask SWI-Prolog about each atom in each example, for each program."""
        task, lines = self.everything, []
        for number in range(len(task)):
            lines.append(f"id({number}, t{number + 1}).")
            for fact in task.backgrounds[number]:
                lines += [f"example(t{number + 1}, {fact}).", fact.replace("(", f"(t{number + 1}, ", 1) + "."]
        lines += [f"{fact}." for fact in task.statics]
        lines += [f"asked({place}, {atom})." for place, atom in enumerate(task.atoms)]
        for n, each in enumerate(programs):
            lines += [f":- table tabled{n}:{predicate}." for predicate in each.predicates()]
            lines += [each.text(f"plain{n}"), each.text(f"tabled{n}")]
            lines.append(f"job(plain{n}, tabled{n}, {'ids' if each.has_ids else 'none'}).")
        (folder / "all.pl").write_text(_DRIVER + "\n".join(lines) + "\n")
        command = [
            swipl,
            "-q",
            "-g",
            "forall(job(P, T, I), report(P, T, I))",
            "-t",
            "halt",
            folder / "all.pl",
        ]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
        assert "ERROR" not in done.stderr, done.stderr
        return [
            Reference(line.split()[0], {(int(n), int(k)) for n, k in re.findall(r"(\d+)-(\d+)", line)})
            for line in done.stdout.splitlines()
        ]

    def judge(self, drawn, reference, with_verdict=True):
        """`refused: why`, `WRONG: why`, or else whether the program is `right` or `mistaken` about the game."""
        holds = reference.holds
        try:
            program = iggp.parse_program(drawn.text(), drawn.name)
            with warnings.catch_warnings(action="ignore"):
                result = iggp.score(program, self.everything, types=self.types, mistakes=0)
                game = self.game if with_verdict else None
                verdict = (
                    game and iggp.score(program, self.few, types=self.types, game=game, mistakes=0).verdict
                )
        except gdl.Error as error:
            return f"refused: {error.message}"
        if reference.how == "none":
            return "no reference"
        expected = len(holds & self.truth), len(self.truth - holds), len(holds - self.truth)
        if (result.tp, result.fn, result.fp) != expected:
            return f"WRONG: tp, fn and fp are {result.tp, result.fn, result.fp}, not {expected}"
        if verdict and (verdict.outcome == "proved") != (holds == self.truth):
            return f"WRONG: the verdict is {verdict}"
        return "right" if holds == self.truth else "mistaken"
