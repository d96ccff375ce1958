import asyncio
from types import SimpleNamespace

import pytest

from iggp.ilp.prompting.entries import write_entries
from tests.ilp.prompting.replies import MARK, NOOP

inspect_task = pytest.importorskip("iggp.ilp.prompting.inspect_task")


def test_the_task_asks_the_question_and_scores_by_the_grade(entry, tmp_path):
    write_entries([entry("tictactoe_legal")], tmp_path / "prompts.jsonl")
    (sample,) = inspect_task.rules(str(tmp_path / "prompts.jsonl")).dataset
    assert sample.input == entry("tictactoe_legal")["question"]
    for reply, value in (MARK + NOOP, 1), ("No idea.", 0):
        state = SimpleNamespace(output=SimpleNamespace(completion=reply), metadata=sample.metadata)
        assert asyncio.run(inspect_task.graded()(state, None)).value == {"verified": value, "reward": value}
