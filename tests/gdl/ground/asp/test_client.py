import subprocess
import sys

import pytest

from gdl.ground.asp import client


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_ground_rules_that_cannot_all_be_written_are_an_error():
    script = """
import resource
from gdl.ground.asp import client
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
client.ground("p(1..5000).", client.SolverLimits())
"""
    result = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert "is its disk full?" in result.stderr


def test_clingo_starts_again_after_a_limit_ends_it():
    with pytest.raises(client.LimitError, match="CPU seconds"):
        client.solve("p(0). p(s(X)) :- p(X).", client.SolverLimits(seconds=0.1))
    assert client.solve("p.", client.SolverLimits()) == [["p"]]
