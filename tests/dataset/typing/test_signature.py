import pytest

import gdl
import iggp
from iggp.dataset.typing.typ import parse_types


def test_order_of_atoms():
    types = parse_types("""legal :: agent -> action -> bool. w, b :: agent. noop :: action. go :: int -> action.
                           2, 10 :: int. 7 :: small. small :> int.""")
    assert types.terms("int") == ["7", "10", "2"]
    assert types.atoms("legal") == [
        *("legal_go(b, 7)", "legal_go(w, 7)", "legal_go(b, 10)", "legal_go(w, 10)", "legal_go(b, 2)"),
        *("legal_go(w, 2)", "legal(b, noop)", "legal(w, noop)"),
    ]
    assert types.count("legal") == 8
    assert types.argument_types(("legal_go", 2)) == ("agent", "int")
    assert types.argument_types(("legal_go", 3)) is None


def test_a_term_reached_through_several_subtypes_counts_once():
    types = parse_types("next :: d -> bool. x :: a. a :> b. a :> c. b :> d. c :> d. d :> a.")
    assert types.atoms("next") == ["next(x)"]


def test_nested_functors():
    types = parse_types("next :: p -> bool. at :: xy -> p. pair :: n -> n -> xy. 0 :: n. terminal :: bool.")
    assert types.atoms("next") == ["next_at(pair(0, 0))"]
    assert types.atoms("terminal") == ["terminal()"]
    assert types.atoms("goal") == []


def doubling(depth, constants):
    layers = "".join(f"f{n} :: t{n} -> t{n} -> t{n + 1}. " for n in range(depth))
    return parse_types(f"next :: t{depth} -> bool. {constants} :: t0. {layers}")


@pytest.mark.parametrize(
    ("types", "message"),
    [
        (doubling(5, "a, b"), "4,294,967,296"),
        (doubling(45, "a, b"), "over 10"),
        (doubling(45, "a"), "names"),
        (doubling(2000, "a"), "nests"),
        (parse_types("next :: n -> bool. 0 :: n. s :: n -> n."), "recursive"),
    ],
)
def test_oversized_types_are_refused_before_they_are_expanded(types, message):
    with pytest.raises(gdl.Error, match=message):
        types.atoms("next")


@pytest.mark.parametrize("game", ["tictactoe", "checkers", "farming", "pilgrimage"])
def test_published_types_give_the_published_atoms(reference, game):
    dataset = iggp.Dataset(reference / "published")
    for target in "goal", "legal", "next", "terminal":
        assert dataset.types(game).atoms(target) == list(dataset.read(game, target, "test").atoms)
