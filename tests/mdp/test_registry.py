import subprocess
import sys
from pkgutil import resolve_name

import pytest

from iggp import InputError
from iggp.mdp import build, learn, registry
from tests.mdp.examples import random_mdp


def test_each_name_has_a_function_of_its_own():
    names = [*registry.OPPONENTS.values(), *(learner.measure for learner in registry.LEARNERS.values())]
    assert len(set(map(resolve_name, names))) == len(names)


def test_one_row_adds_an_opponent_or_a_learner(monkeypatch):
    monkeypatch.setitem(registry.OPPONENTS, "careless", registry.OPPONENTS["random"])
    monkeypatch.setitem(registry.LEARNERS, "brief", registry.LEARNERS["ucb"]._replace(runs=2))
    assert not build("nim", opponent="careless").deterministic
    assert len(learn(random_mdp(0), "brief").best.costs) == 2


@pytest.mark.parametrize("name", ["a2c", None, ["ucb"]])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(InputError, match="choose from gorp, sqirl"):
        learn(random_mdp(0), name)


def test_the_help_lists_the_names_without_importing_numpy():
    code = """if True:
        import sys
        from iggp.cli import app
        for command in "build", "learn":
            app(["mdp", command, "--help"], standalone_mode=False)
        assert "numpy" not in sys.modules
    """
    text = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert all(name in text for name in [*registry.OPPONENTS, *registry.LEARNERS])
