from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
import iggp
from iggp.dataset.typing.signature import Declaration
from iggp.dataset.typing.typ import parse_types


def test_layout_comments_and_case_do_not_matter():
    tidy = parse_types("next :: prop -> bool.\nat :: pos -> prop.\n1, 2.5 :: pos.\npos :> int.\n")
    assert parse_types("\ufeffNEXT::prop->Bool. % note\r\nat::pos\r->PROP.;x\n1,2.5::pos. pos:>int.") == tidy


def test_the_last_declaration_of_a_name_and_arity_wins():
    types = parse_types("move :: a. move :: a -> b. move :: c. move :: bool.")
    assert {symbol: each.result for symbol, each in types.functors.items()} == {
        ("move", 0): "c",
        ("move", 1): "b",
    }
    assert list(types.relations) == [("move", 0)]


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("a :: b\nc :: d.", 2, 1, "'.' at the end"),
        ("a :: b.\na b :: c.", 2, 3, "',', '::' or ':>'"),
        ("a, b :> c.", 1, 6, "expected ',' or '::'"),
        ("a :: .", 1, 6, "a name"),
        ("a :: (b).", 1, 6, "a name"),
        ("a :: b", 1, 7, "'.' at the end"),
        ("a :: b\0.", 1, 6, "not printable"),
        ("", 1, 1, "a declaration"),
    ],
)
def test_errors_have_positions_and_causes(text, line, column, cause):
    with pytest.raises(iggp.InputError, match=cause) as error:
        parse_types(text)
    assert (error.value.line, error.value.column) == (line, column)


@settings(max_examples=200)
@given(st.lists(st.text('a1:>-."\\+é', min_size=1, max_size=4), min_size=3, max_size=3, unique=True))
def test_any_name_reads_back(names):
    first, second, third = names
    declarations = Declaration(first, (second,), third), Declaration(second, (), first)
    types = iggp.Signature(declarations, ((first, third),))
    assert parse_types(iggp.format_types(types)) == types


words = [
    "next :: a -> bool. ",
    "f :: a -> b. ",
    "a :> b. ",
    "c :: a. ",
    "a",
    "b",
    "::",
    ":>",
    "->",
    ",",
    ". ",
    '"',
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(words) | st.text(max_size=2), max_size=8).map("".join))
def test_any_text_gives_our_error_or_types_that_read_back(text):
    try:
        types = parse_types(text)
    except iggp.InputError as error:
        assert error.line is not None
        return
    assert parse_types(iggp.format_types(types)) == types
    with suppress(gdl.Error):
        assert len(types.atoms("next")) == types.count("next")
