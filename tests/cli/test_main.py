import subprocess
import sys
import warnings

import pytest

from iggp import cli


def test_the_commands_are_listed_without_importing_their_work():
    script = "import sys, iggp.cli; print(*{'lark', 'numba', 'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@pytest.mark.parametrize(("cause", "outcome"), [(KeyboardInterrupt(), SystemExit), (KeyError(), SystemError)])
def test_ctrl_c_inside_a_kernel_ends_quietly_but_a_fault_does_not(monkeypatch, cause, outcome):
    def app():
        inner = SystemError("returned a result with an exception set")
        inner.__cause__ = cause
        raise SystemError("returned a result with an exception set") from inner

    monkeypatch.setattr(cli, "app", app)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)
    with pytest.raises(outcome) as ended:
        cli.main()
    assert outcome is SystemError or ended.value.code == 130


def test_generating_by_random_play_loads_no_player():
    script = (
        "import sys, iggp; iggp.generate; print(*{'iggp.play.registry', 'scipy.sparse'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
