import pytest

import iggp
from iggp.ilp.learners import registry


def test_a_learner_takes_more_settings_and_keeps_its_own():
    popper = iggp.learner(iggp.learner("popper", max_vars=8), max_body=3)
    assert (popper.max_vars, popper.max_body) == (8, 3)
    mine = iggp.learner(iggp.learner("python:mine.py:Mine", depth=3), width=2)
    assert (mine.name, mine.arguments) == ("Mine", {"depth": 3, "width": 2})


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ("popper", {"depth": 3}, "unknown setting of popper"),
        ("popper", {"max_vars": "many"}, "popper.max_vars cannot be 'many'"),
        ("popper", {"max_vars": -1}, ">= 0"),
        ("mean", {"k": 3}, "takes no settings"),
        ("shell:true", {"k": 3}, "takes no settings"),
        ("python:mine.py:Mine", {"k": object()}, "numbers, text"),
    ],
)
def test_a_wrong_setting_is_refused(spec, settings, message):
    for given in spec, iggp.learner(spec):
        with pytest.raises(iggp.InputError, match=message):
            iggp.learner(given, **settings)


@pytest.mark.parametrize(
    ("spec", "message"),
    [("mean:x", "no path"), ("builtin:x", "no path"), ("shell: ", "its command"), (3, "not a class")],
)
def test_a_wrong_learner_is_refused(spec, message):
    with pytest.raises(iggp.InputError, match=message):
        registry.learners(spec)
