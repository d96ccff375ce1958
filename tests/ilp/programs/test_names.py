import re

from hypothesis import example, given
from hypothesis import strategies as st

from iggp.ilp.programs import names


@given(st.text("gdl_2fA-+é'e1", min_size=1))
@example("gdl_x")
@example("gdl3_x")
@example("a__2d_")
@example("a_-_b")
def test_every_name_is_spellable_and_comes_back(name):
    for safe in (names.constant(name), names.escape(name), names.escape(name, 3)):
        assert re.fullmatch(r"[a-z][A-Za-z0-9_]*|0|[1-9][0-9]*", safe)
        assert names.restore(safe) == name


def test_only_what_a_host_would_misread_is_changed():
    kept, changed = (
        ["white", "pressButton", "0", "100"],
        ["07", "9999999999", "not", "mod", "e1", "t12", "Red"],
    )
    assert [name for name in kept + changed if names.constant(name) == name] == kept
