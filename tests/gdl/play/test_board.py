import numpy as np
import pytest

import gdl
import iggp


def test_a_board_is_drawn_with_its_first_row_lowest_and_a_key():
    game = iggp.game("connect_four:columns=3,rows=2,k=2")
    state = game.state("(disc a 1 red) (disc a 2 yellow) (disc c 1 red) (control yellow)")
    assert game.draw(state) == "2  y . .\n1  r . r\n   a b c\nr: red, y: yellow\n(control yellow)"


def test_blank_squares_are_dots_and_numerals_are_in_their_order():
    assert iggp.game("tictactoe").draw(iggp.game("tictactoe").initial).startswith("3  . . .\n")
    assert iggp.game("mnk:rows=11").board.rows == [str(row) for row in range(1, 12)]


@pytest.mark.parametrize("name", ["nim", "hanoi", "rock_paper_scissors", "kuhn_poker"])
def test_facts_that_form_no_board_are_listed(name):
    game = iggp.game(name)
    assert game.board is None and game.draw(game.initial).split("\n") == (list(game.initial) or [""])


def test_planes_put_each_fact_on_its_square():
    game = iggp.game("connect_four")
    env, board = game.vector(1), game.board
    planes = board.planes(env.set_states([game.state("(disc b 1 yellow) (control red)")]).observation)[0]
    expected = np.zeros((4, 6, 7), bool)
    expected[board.layers.index("(disc yellow)"), 0, 1] = expected[board.layers.index("(control red)")] = True
    assert (planes == expected).all()
    with pytest.raises(gdl.PlayError, match="86 facts"):
        board.planes(np.zeros(3))


def placing(squares):
    sites = " ".join(f"(site {square})" for square in squares.split())
    return gdl.loads(f"""
        (role red) (init (clock t0)) (later t0 t1) (later t1 t2) {sites} (goal red 0)
        (<= (legal red (put ?x)) (site ?x)) (<= (next (stone ?x red)) (does red (put ?x)))
        (<= (next (clock ?y)) (true (clock ?x)) (later ?x ?y)) (<= terminal (true (clock t2)))
    """)


@pytest.mark.parametrize(
    ("squares", "stone", "picture"),
    [("a1 b1 c1 b2", "b1", "2    .\n1  . r .\n   a b c"), ("s1 s2 s3", "s3", "1   .  .  r\n   s1 s2 s3")],
)
def test_one_argument_may_name_the_squares(squares, stone, picture):
    game = placing(squares)
    assert game.draw(game.state(f"(stone {stone} red) (clock t1)")) == f"{picture}\nr: red\n(clock t1)"


def test_a_clock_is_no_row_of_squares():
    assert placing("here there").board is None
