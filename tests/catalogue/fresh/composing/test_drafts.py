from hypothesis import given
from hypothesis import strategies as st

import gdl
from iggp.catalogue.fresh.composing.boards import SHAPES, Board
from iggp.catalogue.fresh.composing.drafts import Draft
from iggp.catalogue.fresh.draws import Stream
from iggp.catalogue.fresh.names import FreshName

PLANS = st.fixed_dictionaries(
    {"game": st.integers(0, 9), "aim": st.integers(0, 9), "size": st.integers(-2, 2)}
)


@given(st.integers(1, 5), st.integers(0, 10**9), PLANS)
def test_any_draft_prints_as_clean_rules(level, seed, plan):
    draft = Draft(FreshName(level, seed), plan)
    rulebook = gdl.Rulebook(draft.text)
    assert list(rulebook.rules) == list(dict.fromkeys(draft.rules))
    assert not rulebook.warnings
    assert "$" not in draft.text + draft.types
    assert max(map(len, draft.text.splitlines())) <= 110


@given(st.sampled_from(list(SHAPES)), st.integers(6, 18), st.integers(0, 99))
def test_a_board_is_connected_and_has_the_sites_asked_for(shape, sites, seed):
    board = Board(shape, sites, Stream(seed))
    edges = {site: [] for site in board.sites}
    for _, here, there in (sentence.term.args for sentence in gdl.parse(board.words()["links"])):
        edges[here].append(there)
        edges[there].append(here)
    assert len(gdl.reachable(edges, board.sites[:1])) == sites
    assert sorted(board.picture().split()) == sorted(board.sites)
