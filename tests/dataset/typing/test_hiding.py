from itertools import compress

from hypothesis import given
from hypothesis import strategies as st

from iggp.dataset.typing.hiding import without_relations
from iggp.dataset.typing.typ import format_types, parse_types

KINDS = "abcde"
kinds = st.sampled_from(KINDS)


@given(
    st.lists(kinds, min_size=6, max_size=6),
    st.lists(st.tuples(kinds, kinds), max_size=6),
    kinds,
    kinds,
    kinds,
)
def test_the_types_that_stay_keep_their_terms_and_no_finer_sets(homes, subtypes, first, second, secret):
    text = f"p :: {first} -> {second} -> bool. secret :: {secret} -> bool. "
    text += " ".join(
        [*(f"{n} :: {kind}." for n, kind in enumerate(homes)), *(f"{a} :> {b}." for a, b in subtypes)]
    )
    types = parse_types(text)
    hidden = parse_types(format_types(without_relations(types, ["secret"])))
    assert list(hidden.relations) == [("p", 2)]
    before = [set(types.terms(kind)) for kind in (first, second)]
    assert [set(hidden.terms(kind)) for kind in hidden.relations["p", 2].args] == before
    results = {}
    for (name, _), declared in hidden.functors.items():
        if places := tuple(compress(range(2), (name in terms for terms in before))):
            assert results.setdefault(places, declared.result) == declared.result
        else:
            assert name not in types.terms(secret)
