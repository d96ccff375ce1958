import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import gdl
import iggp
from iggp.ilp.prompting.key import AnswerKey
from tests.ilp.prompting import reading
from tests.ilp.prompting.replies import ENDS, LINES, fenced

NIM_NEXT = iggp.Selection(tasks="nim_next")


def flat(atoms):
    return frozenset(f"{name}({', '.join(args)})" for name, *args in atoms)


@pytest.mark.parametrize("target", gdl.COMMON_TARGETS)
def test_a_question_shows_training_examples_and_the_key_other_states(games, entry, target):
    asked, train = entry(f"tictactoe_{target}"), games.read("tictactoe", target, "train")
    shown = [(flat(given), flat(labels)) for given, labels in reading.examples_in(asked["question"])]
    labels = {frozenset(train.backgrounds[n]): frozenset(train.positives[n]) for n in range(len(train))}
    assert len(set(shown)) == asked["metadata"]["examples"] > 5
    assert all(labels[given] == positives for given, positives in shown)

    task = AnswerKey.unpacked(asked["metadata"]["key"]).vocabulary().task
    states = [frozenset(a for a in task.backgrounds[n] if a.startswith("true")) for n in range(len(task))]
    assert len(states) - len(shown) == asked["metadata"]["held_out"] > 100
    assert set(states[: len(shown)]).isdisjoint(states[len(shown) :])


def test_a_question_holds_nothing_of_the_rules(entry):
    for target in gdl.COMMON_TARGETS:
        question = entry(f"tictactoe_{target}")["question"].lower()
        assert not [
            word for word in ("tictactoe", "noughts", "three", "decided", "marked", "<=") if word in question
        ]


def test_a_few_examples_rule_out_what_all_of_them_do(games):
    (asked,) = iggp.prompts(games, tokens=1600, selection=iggp.Selection(tasks="tictactoe_terminal"))
    game, shown = iggp.game("tictactoe"), reading.examples_in(asked["question"])
    inputs = game.possible_atoms(gdl.TRUE)
    rows = np.array([[iggp.flatten(atom) in flat(given) for atom in inputs] for given, _ in shown])
    labels, train = [bool(positives) for _, positives in shown], games.read("tictactoe", "terminal", "train")
    everything = train.backgrounds.over(map(iggp.flatten, inputs)).dense()
    refuted = 0
    for mutant in gdl.search.deletions(game.rulebook):
        query = gdl.Query(gdl.needed(mutant.apply(game.rules), [gdl.TERMINAL]), inputs, [gdl.TERMINAL])
        if (query(everything).any(1) != train.positives.sizes).any():
            assert query(rows).any(1).tolist() != labels, mutant
            refuted += 1
    assert len(shown) < refuted


@pytest.mark.parametrize("tokens", [700, 1500, 10**6])
def test_the_budget_is_kept_by_the_users_own_count(games, tokens):
    def count(text):
        return len(text) // 2 + text.count("\n\nExample")

    (asked,) = iggp.prompts(games, tokens=tokens + 200, count_tokens=count, selection=NIM_NEXT)
    assert count(asked["question"]) == asked["metadata"]["tokens"] <= tokens + 200
    assert asked["metadata"]["held_out"] > 20


def test_the_seed_decides_the_question(games):
    first, again, other = (iggp.prompts(games, seed=seed, selection=NIM_NEXT) for seed in (1, 1, 2))
    assert first == again
    assert first[0]["question"] != other[0]["question"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("language", ["prolog", "gdl", "python"])
def test_awkward_names_are_shown_as_an_answer_must_write_them(dataset, language):
    if language == "python":
        pytest.importorskip("pydantic_monty")
    selection = iggp.Selection(games="awkward", targets=["legal", "next"])
    for asked in iggp.prompts(dataset, language=language, selection=selection):
        grade = iggp.grade(fenced(reading.listing(asked), language), asked)
        assert grade.verified or grade.feedback.startswith("In this example"), grade


def test_repeated_and_wrong_examples_are_not_used_and_a_positive_is_kept_back(games, tmp_path):
    """The only split has each terminal state twice, and a false positive."""
    copy = shutil.copytree(games, tmp_path / "copy", ignore=shutil.ignore_patterns("*.dat", "manifest.json"))
    train = games.read("tictactoe", "terminal", "train")
    ends, others = np.flatnonzero(train.positives.sizes)[:4], np.flatnonzero(train.positives.sizes == 0)[:20]
    labels = train.positives.take(np.array([*ends, *ends, ends[0], *others[1:]]))
    task = replace(train.take([*ends, *ends, *others]), positives=labels)
    iggp.write(task, copy / "data" / "train" / "tictactoe_terminal_train.dat")
    (asked,) = iggp.prompts(copy)
    assert asked["metadata"]["examples"] + asked["metadata"]["held_out"] == 4 + 19
    assert sum(bool(labels) for _, labels in reading.examples_in(asked["question"])) == 3
    assert iggp.grade(LINES + ENDS, asked).verified


def test_tasks_that_cannot_be_asked_are_left_out(games, tmp_path):
    copy = shutil.copytree(games, tmp_path / "copy")
    (copy / "games" / "nim.gdl").unlink()
    with pytest.warns(gdl.GameWarning, match="nim_goal has no prompt: .*no rules"):
        made = iggp.prompts(copy, selection=iggp.Selection(targets="goal"))
    assert [each["id"] for each in made] == ["tictactoe_goal"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokens": 100}, "one example takes .* the budget is 100"),
        ({"tokens": 0}, "tokens"),
        ({"language": "asp"}, "choose from prolog, gdl, python"),
        ({"seed": -1}, "seed"),
        ({"count_tokens": 3}, "count_tokens"),
        ({"budget": 3}, "unknown option"),
    ],
)
def test_wrong_options(games, options, message):
    with pytest.raises(iggp.InputError, match=message):
        iggp.prompts(games, selection=NIM_NEXT, **options)


def test_the_command_writes_json_lines_and_replaces_nothing(games, entry, cli, tmp_path):
    out = tmp_path / "prompts.jsonl"
    command = "prompts", games.folder, "--out", out, "--task", "nim_goal", "--tokens", 2000
    assert cli(*command)[0] == 0
    assert [json.loads(line) for line in out.read_text().splitlines()] == [entry("nim_goal")]
    assert cli(*command, "--seed", 1)[0] == 2
    assert json.loads(out.read_text()) == entry("nim_goal")
    assert cli(*command, "--seed", 1, "--overwrite")[0] == 0
