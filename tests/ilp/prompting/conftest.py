import json
from functools import cache

import pytest

import iggp


@pytest.fixture(scope="session")
def games(tmp_path_factory):
    """A dataset of nim and tictactoe."""
    return iggp.generate(["nim", "tictactoe"], tmp_path_factory.mktemp("prompting"), episodes=30, workers=1)


@pytest.fixture(scope="session")
def entry(games):
    """The entry of a task in a language, after a trip through JSON."""

    @cache
    def made(task, language="prolog"):
        if language == "python":
            pytest.importorskip("pydantic_monty")
        (found,) = iggp.prompts(games, tokens=2000, language=language, selection=iggp.Selection(tasks=task))
        return json.loads(json.dumps(found))

    return made
