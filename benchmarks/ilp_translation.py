"""Time the translation and the scoring of answers in ordinary Prolog and ASP. Each is right, and was model-written.

python benchmarks/ilp_translation.py
"""

import tempfile
import warnings

import common

import iggp

_BEYOND = """
beyond(C, R, 1, DR, D, S) :- next_column(C, D), S is R + DR.
beyond(C, R, 0, DR, C, S) :- S is R + DR.
beyond(C, R, -1, DR, D, S) :- next_column(D, C), S is R + DR.
"""
_HEX = """
won(red) :- true_stone(a, R, red), path(red, a-R, [a-R], d-_).
won(blue) :- true_stone(C, 1, blue), path(blue, C-1, [C-1], _-4).
path(_, Cell, _, Cell).
path(P, C-R, Seen, End) :-
    member(DC-DR, [1-0, 0-1, 1-(-1), (-1)-0, 0-(-1), (-1)-1]), beyond(C, R, DC, DR, D, S),
    true_stone(D, S, P), \\+ member(D-S, Seen), path(P, D-S, [D-S|Seen], End).
"""
_GOAL = "goal(P, V) :- opponent(P, Q), (won(P) -> V = 100 ; won(Q) -> V = 0 ; V = 50).\n"

ANSWERS = [
    ("tictactoe", "goal", "prolog", _GOAL + """
line(L) :- index(I), (findall(I-J, index(J), L) ; findall(J-I, index(J), L)).
line([1-1, 2-2, 3-3]).  line([1-3, 2-2, 3-1]).
won(P) :- symbol(P, S), line(L), forall(member(X-Y, L), true_cell(X, Y, S)).
"""),
    ("tictactoe", "terminal", "asp", """
terminal :- symbol(_, S), index(I), #count { J : true_cell(I, J, S) } = 3.
terminal :- symbol(_, S), index(I), true_cell(J, I, S) : J = 1..3.
terminal :- symbol(_, S), true_cell(I, I, S) : index(I).
terminal :- symbol(_, S), true_cell(I, 4 - I, S) : index(I).
terminal :- not true_cell(_, _, blank).
"""),
    ("nim", "legal", "prolog", """
legal(P, noop) :- role(P), \\+ true(control(P)).
legal(P, leave(H, M)) :- true(control(P)), true(heap(H, N)), Most is N - 1, between(0, Most, M).
"""),
    ("nim", "terminal", "prolog", "terminal :- findall(N, true_heap(_, N), L), sum_list(L, 0)."),
    ("lights_out", "next", "prolog", _BEYOND + """
next_pressed(C, R) :- does_press(_, C, R) ; true_pressed(C, R).
next_lit(C, R) :- column(C), row(R), (switched(C, R) -> \\+ true_lit(C, R) ; true_lit(C, R)).
switched(C, R) :- does_press(_, D, S),
    between(-1, 1, DC), between(-1, 1, DR), abs(DC) + abs(DR) =< 1, beyond(D, S, DC, DR, C, R), !.
"""),
    ("kuhn_poker", "sees", "prolog", """
sees_own(P, Card) :- does_deal(random, A, B), member(P-Card, [first-A, second-B]).
sees_heard(Q, Word) :- opponent(P, Q), does_say(P, Word).
sees_shown(Q, Card) :- does_say(R, W), (W == call -> true ; R-W == second-check), opponent(P, Q), true_holds(P, Card).
"""),
    ("connect_four", "next", "prolog", """
next_control(Q) :- true_control(P), opponent(P, Q).
next_disc(C, R, P) :- true_disc(C, R, P).
next_disc(C, R, P) :- does_drop(P, C), aggregate_all(count, true_disc(C, _, _), N), R is N + 1.
"""),
    ("connect_four", "terminal", "prolog", _BEYOND + """
terminal :- true_disc(C, R, P), member((DC, DR), [(1, 0), (0, 1), (1, 1), (1, -1)]), run(P, C, R, DC, DR, 3).
terminal :- forall(column(C), true_disc(C, 6, _)).
run(_, _, _, _, _, 0) :- !.
run(P, C, R, DC, DR, N) :- beyond(C, R, DC, DR, D, S), true_disc(D, S, P), M is N - 1, run(P, D, S, DC, DR, M).
"""),
    ("hex", "goal", "prolog", _GOAL + _HEX + _BEYOND),
    ("reversi", "goal", "prolog", _GOAL + _BEYOND + """
won(P) :- \\+ playable(_), opponent(P, Q), discs(P, N), discs(Q, M), N > M.
discs(P, N) :- findall(C-R, true_disc(C, R, P), L), length(L, N).
playable(P) :- opponent(P, Q), column(C), row(R), \\+ true_disc(C, R, _), between(-1, 1, DC), between(-1, 1, DR),
    DC-DR \\= 0-0, beyond(C, R, DC, DR, D, S), closed(P, Q, D, S, DC, DR).
closed(P, Q, C, R, DC, DR) :-
    true_disc(C, R, Q), beyond(C, R, DC, DR, D, S), (true_disc(D, S, P) -> true ; closed(P, Q, D, S, DC, DR)).
"""),
]  # fmt: skip


def report(dataset, game, target, language, text):
    task, types = dataset.read(game, target, "test"), dataset.types(game)

    def translate():
        return iggp.to_gdl(iggp.parse_program(text, language=language), task, types)

    def score():
        return iggp.score(iggp.parse_program(text, language=language), task, types=types, mistakes=0)

    rules, solved = len(translate()), score().solved
    seconds = f"translating {common.fastest(translate):.3f} s, scoring {common.fastest(score):.3f} s"
    print(f"{game:12} {target:8} {language:6} {rules:5} rules, {seconds}, {'solved' if solved else 'WRONG'}")


def main():
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        games = list(dict.fromkeys(game for game, *_ in ANSWERS))
        dataset = iggp.generate(games, f"{folder}/dataset", episodes=12, workers=1)
        for answer in ANSWERS:
            report(dataset, *answer)


if __name__ == "__main__":
    main()
