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
