"""Replies as language models write them, each with the grade that it deserves. They are model-written."""

from typing import NamedTuple

RIGHT, PARTLY, NOTHING = "right", "partly", "nothing"


class Reply(NamedTuple):
    task: str
    language: str
    deserves: str
    text: str


def fenced(code, tag="prolog"):
    return f"```{tag}\n{code.strip()}\n```\n"


MARK = "legal_mark(P, X, Y) :- true_control(P), true_cell(X, Y, blank).\n"
NOOP = "legal(P, noop) :- role(P), \\+ true_control(P).\n"
ROWS = """
line(S) :- true_cell(X, 1, S), true_cell(X, 2, S), true_cell(X, 3, S).
line(S) :- true_cell(1, Y, S), true_cell(2, Y, S), true_cell(3, Y, S).
"""
LINES = f"""{ROWS}line(S) :- true_cell(1, 1, S), true_cell(2, 2, S), true_cell(3, 3, S).
line(S) :- true_cell(1, 3, S), true_cell(2, 2, S), true_cell(3, 1, S).
"""
ENDS = "terminal :- line(S), S \\= blank.\nterminal :- \\+ true_cell(_, _, blank).\n"
CELLS = """
next_cell(X, Y, S) :- does_mark(P, X, Y), symbol(P, S).
next_cell(X, Y, S) :- true_cell(X, Y, S), \\+ does_mark(_, X, Y).
"""
TURN = "next_control(Q) :- true_control(P), opponent(P, Q).\n"
NIM_MOVES = """
(<= (legal ?p noop) (role ?p) (not (true (control ?p))))
(<= (legal ?p (leave ?h ?m)) (true (control ?p)) (true (heap ?h ?n)) (fewer ?m ?n))
"""
PYTHON_LEGAL = """
def predict(facts):
    player = next(fact[1] for fact in facts if fact[0] == "true_control")
    moves = {("legal_mark", player, f[1], f[2]) for f in facts if f[0] == "true_cell" and f[3] == "blank"}
    return moves | {("legal", f[2], "noop") for f in STATICS if f[:2] == ("opponent", player)}
"""
PYTHON_LINES = """
from itertools import product

LINES = [[(x, y) for y in (1, 2, 3)] for x in (1, 2, 3)] + [[(x, y) for x in (1, 2, 3)] for y in (1, 2, 3)]
LINES += [[(i, i) for i in (1, 2, 3)], [(i, 4 - i) for i in (1, 2, 3)]]

def wins(facts, symbol):
    return any(all(("true_cell", x, y, symbol) in facts for x, y in line) for line in LINES)
"""

REPLIES = {
    "bare": Reply("tictactoe_legal", "prolog", RIGHT, MARK + NOOP),
    "fenced": Reply("tictactoe_legal", "prolog", RIGHT, fenced(MARK + NOOP)),
    "among prose": Reply(
        "tictactoe_legal", "prolog", RIGHT,
        f"It's noughts and crosses (I think).\n\n{fenced(MARK + NOOP, '')}\nSo `legal(P, noop)` is for waiting.",
    ),
    "prose and no fence": Reply(
        "tictactoe_legal", "prolog", RIGHT,
        f"Here's what I found. The rules are:\n\n{MARK}{NOOP}\nThat's all. Each blank cell is a move.\n",
    ),
    "after thinking": Reply(
        "tictactoe_legal", "prolog", RIGHT,
        f"<think>Perhaps\n{fenced('legal(P, noop) :- true_control(P).')}No.</think>\n{fenced(MARK + NOOP)}",
    ),
    "thinking with no opening tag": Reply(
        "tictactoe_legal", "prolog", RIGHT, f"legal(P, noop) :- role(P).\nHmm, no.\n</think>\n{MARK}{NOOP}"
    ),
    "second attempt": Reply(
        "tictactoe_legal", "prolog", RIGHT,
        f"First try:\n{fenced('legal_mark(P, X, Y) :- true_cell(X, Y, ')}Wait, that is broken. Final:\n"
        + fenced(MARK + NOOP),
    ),
    "facts echoed": Reply(
        "tictactoe_legal", "prolog", RIGHT,
        fenced(f"role(cross). role(nought).\ntrue_control(cross).\ntrue_cell(1, 1, blank).\n{MARK}{NOOP}"),
    ),
    "an example and a query afterwards": Reply(
        "tictactoe_legal", "prolog", RIGHT,
        f"{fenced(MARK + NOOP)}For instance:\n{fenced('true_control(cross). legal_mark(cross, 1, 1).')}"
        + fenced("?- legal_mark(P, X, Y).\nP = cross, X = 1, Y = 1."),
    ),
    "indented, with CRLF and tags": Reply(
        "tictactoe_legal", "prolog", RIGHT,
        f"<answer>\n1. Rules:\n   ```Prolog\n   {MARK}   {NOOP}   ```\n</answer>".replace("\n", "\r\n"),
    ),
    "a block for each predicate": Reply(
        "tictactoe_next", "prolog", RIGHT, f"Cells:\n{fenced(CELLS)}Turns:\n{fenced(TURN)}"
    ),
    "helpers in an earlier block": Reply(
        "tictactoe_terminal", "prolog", RIGHT, f"Lines:\n{fenced(LINES)}The end:\n{fenced(ENDS)}"
    ),
    "forall and between": Reply("tictactoe_terminal", "prolog", RIGHT, fenced("""
% A line of three, or a full board.
line(S) :- between(1, 3, X), forall(between(1, 3, Y), true_cell(X, Y, S)).
line(S) :- between(1, 3, Y), forall(between(1, 3, X), true_cell(X, Y, S)).
line(S) :- forall(between(1, 3, I), true_cell(I, I, S)).
line(S) :- forall(between(1, 3, I), (J is 4 - I, true_cell(I, J, S))).
terminal :- member(S, [x, o]), line(S).
terminal :- forall(true_cell(_, _, S), S \\== blank).
""")),
    "less than": Reply("nim_legal", "prolog", RIGHT, fenced(
        f"{NOOP}legal_leave(P, H, M) :- true_control(P), true_heap(H, N), between(0, 5, M), M < N."
    )),
    "is": Reply("nim_legal", "prolog", RIGHT, fenced(
        f"{NOOP}legal_leave(P, H, M) :-\n  true_control(P),\n  true_heap(H, N),\n  Top is N - 1,\n"
        "  between(0, Top, M)."
    )),
    "if-then-else": Reply("nim_next", "prolog", RIGHT, fenced("""
next_heap(H, M) :- true_heap(H, N), ( does_leave(_, H, K) -> M = K ; M = N ).
next_control(P) :- ( true_control(first) -> P = second ; P = first ).
""")),
    "findall and length": Reply("nim_terminal", "prolog", RIGHT, fenced(
        ":- use_module(library(lists)).\nterminal :- findall(H, true_heap(H, 0), Empty), length(Empty, 3)."
    )),
    "aggregate_all": Reply("nim_terminal", "prolog", RIGHT, fenced(
        "terminal :- aggregate_all(count, (true_heap(_, N), N > 0), Left), Left =:= 0."
    )),
    "chained if-then-else": Reply("tictactoe_goal", "prolog", RIGHT, fenced(f"""{LINES}
won(P) :- symbol(P, S), line(S).
goal(P, V) :- role(P), opponent(P, Q), ( won(P) -> V = 100 ; won(Q) -> V = 0 ; V = 50 ).
""")),
    "nested terms": Reply("tictactoe_legal", "prolog", RIGHT, fenced("""
legal(P, mark(X, Y)) :- true(control(P)), true(cell(X, Y, blank)).
legal(P, noop) :- role(P), \\+ true(control(P)).
""")),
    "a right attempt and then a worse one": Reply(
        "tictactoe_terminal", "prolog", PARTLY, f"{fenced(LINES + ENDS)}Simpler:\n{fenced(ROWS + ENDS)}"
    ),
    "a predicate is missing": Reply("tictactoe_legal", "prolog", PARTLY, fenced(MARK)),
    "off by one": Reply("nim_legal", "prolog", PARTLY, fenced(
        f"{NOOP}legal_leave(P, H, M) :- true_control(P), true_heap(H, N), between(0, N, M)."
    )),
    "nothing changes": Reply("tictactoe_next", "prolog", NOTHING, fenced(
        "next_cell(X, Y, S) :- true_cell(X, Y, S).\nnext_control(P) :- true_control(P)."
    )),
    "everything holds": Reply("tictactoe_legal", "prolog", NOTHING, fenced("legal(_, _).\nlegal_mark(_, _, _).")),
    "cut off while thinking": Reply(
        "tictactoe_legal", "prolog", NOTHING, f"<think>It may be\n{fenced(MARK + NOOP)}but let me check"
    ),
    "a refusal": Reply("nim_goal", "prolog", NOTHING, "I can't tell the rules from these examples. Sorry!"),
    "an undefined helper": Reply("nim_terminal", "prolog", NOTHING, fenced("terminal :- all_heaps_empty.")),
    "gdl": Reply("nim_legal", "gdl", RIGHT, f"The rules:\n{fenced(NIM_MOVES, 'gdl')}"),
    "gdl among prose": Reply(
        "nim_legal", "gdl", RIGHT, f"I get this (see example 2):\n{NIM_MOVES}\n(I hope that it is right.)"
    ),
    "gdl with comments and echoed facts": Reply("nim_terminal", "gdl", RIGHT, fenced("""
; Given :)
(role first) (role second) (true (heap a 3))
(<= left (true (heap ?h ?n))
         (distinct ?n 0))  ; some stones
(<= terminal (not left))
""", "lisp")),
    "gdl in two attempts": Reply(
        "nim_terminal", "gdl", RIGHT,
        fenced("(<= terminal (true (heap a 0)))", "kif") + "No: all of them.\n"
        + fenced("(<= terminal (true (heap a 0)) (true (heap b 0)) (true (heap c 0)))", "kif"),
    ),
    "gdl that is too general": Reply(
        "nim_terminal", "gdl", PARTLY, fenced("(<= terminal (true (heap a 0)) (true (heap b 0)))", "gdl")
    ),
    "gdl with a bracket missing": Reply("nim_legal", "gdl", NOTHING, fenced(NIM_MOVES.strip()[:-1], "gdl")),
    "python": Reply("tictactoe_legal", "python", RIGHT, f"<think>Easy.</think>{fenced(PYTHON_LEGAL, 'python')}"),
    "python with helpers in an earlier block": Reply(
        "tictactoe_terminal", "python", RIGHT, fenced(PYTHON_LINES, "python") + "And then:\n" + fenced("""
def predict(facts):
    full = not any(("true_cell", x, y, "blank") in facts for x, y in product((1, 2, 3), repeat=2))
    return {("terminal",)} if full or wins(facts, "x") or wins(facts, "o") else set()
""", "py"),
    ),
    "python with a class and a demonstration": Reply("nim_next", "python", RIGHT, fenced('''
from collections import defaultdict
from typing import Set, Tuple

class State:
    """The facts, by predicate."""

    def __init__(self, facts):
        self.rows = defaultdict(list)
        for name, *args in facts:
            self.rows[name].append(args)

def predict(facts: Set[Tuple]) -> Set[Tuple]:
    state = State(facts)
    heaps = dict(state.rows["true_heap"])
    for _, heap, left in state.rows["does_leave"]:
        heaps[heap] = left
    other = "second" if state.rows["true_control"] == [["first"]] else "first"
    print(heaps)
    return [("next_heap", h, n) for h, n in heaps.items()] + [("next_control", other)]

if __name__ == "__main__":
    print(predict(eval(input())))
''', "python")),
    "python among prose": Reply(
        "tictactoe_legal", "python", RIGHT, f"Here is my function:\n{PYTHON_LEGAL}\nIt returns the legal moves."
    ),
    "python that forgets the draw": Reply("tictactoe_terminal", "python", PARTLY, fenced(
        f'{PYTHON_LINES}\ndef predict(facts):\n    return wins(facts, "x") or wins(facts, "o")', "python"
    )),
    "python that raises": Reply("nim_goal", "python", NOTHING, fenced(
        "def predict(facts):\n    return {('goal', facts['player'], 100)}", "python"
    )),
}  # fmt: skip
