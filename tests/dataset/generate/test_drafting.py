"""Games with `sees`, hidden statics, rules in other syntaxes, and drawing a dataset again."""

import json
import re

import pytest

import gdl
import iggp
from iggp.dataset.generate.redrawing import redraw
from iggp.dataset.generate.renaming import Renaming
from iggp.dataset.layout import SPLITS

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GameWarning")

QUICK = {"episodes": 10, "sampler": "uniform", "workers": 1}
PARITY = """(role r) (init (at 1)) (index 1) (index 2) (index 3) (index 4) (even 2) (even 4) (favourite plum)
(<= (input r (go ?n)) (index ?n)) (<= (legal r (go ?n)) (index ?n) (not (true (at ?n))))
(<= (next (at ?n)) (does r (go ?n))) (<= terminal (true (at ?n)) (even ?n)) (goal r 100)"""


def examples(task):
    return set(task.atoms), [(set(task.backgrounds[n]), set(task.positives[n])) for n in range(len(task))]


@pytest.mark.parametrize("sampler", ["uniform", "covering"])
@pytest.mark.parametrize("split_by", ["state", "example"])
def test_sees_has_the_bulls_and_cows_of_each_guess(tmp_path, sampler, split_by):
    dataset = iggp.generate("bulls_and_cows", tmp_path, **QUICK | {"sampler": sampler, "split_by": split_by})
    for split in SPLITS:
        task = dataset.read("bulls_and_cows", "sees", split)
        assert task and task.target == "sees"
        for background, positives in examples(task)[1]:
            secret = [atom.args[1] for atom in sorted(background) if atom.name == "true_secret"]
            expected = set()
            for guess in (atom.args[1:] for atom in background if atom.name == "does_guess"):
                bulls = sum(a == b for a, b in zip(guess, secret, strict=True))
                cows = len(set(guess) & set(secret)) - bulls
                expected = {f"sees_bulls(breaker, n{bulls})", f"sees_cows(breaker, n{cows})"}
            assert positives == expected
    if sampler == "covering":
        [found] = [task for task in iggp.audit(dataset, workers=1).tasks if task.target == "sees"]
        assert (found.rules, found.unfired, found.mislabelled, found.untyped) == (6, [], 0, [])


def test_both_engines_give_the_same_sees(tmp_path):
    made = [iggp.generate("kuhn_poker", tmp_path / e, engine=e, **QUICK) for e in ("circuit", "interpreter")]
    assert len(made[0].files) == 15 and made[0].checksum() == made[1].checksum()


def test_a_renamed_game_keeps_its_chance_and_its_percepts(tmp_path):
    dataset = iggp.generate("kuhn_poker", tmp_path / "d", rename=True, **QUICK)
    game = dataset.source("kuhn_poker").load()
    assert game.chance == "random" and game.has_percepts and "first" not in game.roles
    assert iggp.audit(dataset, workers=1).totals["mislabelled"] == 0


def test_the_newer_format_is_written_only_where_it_is_needed(tmp_path):
    for game, version in ("nim", 2), ("kuhn_poker", 3):
        iggp.generate(game, tmp_path, **QUICK)
        assert json.loads((tmp_path / "manifest.json").read_text())["format"] == version


def test_hidden_statics_leave_the_examples_as_they_are_and_show_nowhere(tmp_path):
    source, hidden = iggp.Source("parity", PARITY), ["EVEN", "favourite", "index", "input"]
    plain = iggp.generate(source, tmp_path / "plain", **QUICK)
    dataset = iggp.generate(source, tmp_path / "d", hide_statics=hidden, **QUICK)
    assert dataset.manifest["parity"].settings["hide_statics"] == ["even", "favourite", "index", "input"]
    for file in plain.files:
        assert examples(dataset.read(*file)) == examples(plain.read(*file))
        assert dataset.read(*file).statics == ("role(r)",)
    for system in "popper", "aleph", "metagol", "ilasp":
        iggp.export(dataset, system, tmp_path / "for" / system, workers=1)
    paths = [*(tmp_path / "for").rglob("*.*"), *dataset.folder.rglob("*.dat"), *dataset.folder.rglob("*.typ")]
    assert not [path for path in paths if re.search(r"even\b|favourite|plum|index|input", path.read_text())]
    assert iggp.audit(dataset, workers=1).totals == iggp.audit(plain, workers=1).totals


def test_a_program_may_define_a_hidden_relation_but_cannot_read_it(tmp_path):
    dataset = iggp.generate(iggp.Source("parity", PARITY), tmp_path, hide_statics="even", workers=1)
    rule, game = "terminal :- true_at(N), even(N).", dataset.source("parity").load()
    path = dataset.path("parity", "terminal", "train")
    for facts, is_right in ("even(2). even(4).", True), ("even(2).", False), ("even(9).", False):
        assert (
            iggp.score(iggp.parse_program(f"{facts} {rule}"), path, game=game).verdict.counterexample is None
        ) == is_right


def test_each_game_hides_the_statics_that_it_has(tmp_path, cli):
    arguments = (
        "generate",
        "pig",
        "nim",
        "--episodes",
        3,
        "--sampler",
        "uniform",
        "--jobs",
        1,
        "--out",
        tmp_path,
    )
    status, _, errors = cli(*arguments, "--hide-statics", "fewr")
    assert status == 2 and "unknown static relation 'fewr'" in errors
    assert cli(*arguments, "--hide-statics", "plus", "face")[0] == 0
    dataset = iggp.Dataset(tmp_path)
    assert [record.settings.get("hide_statics") for record in dataset.manifest.values()] == [
        None,
        ["face", "plus"],
    ]
    assert "other settings" in cli(*arguments)[2]


def test_hidden_names_are_renamed_too(tmp_path):
    dataset = iggp.generate(
        iggp.Source("g", PARITY), tmp_path / "d", hide_statics="even", rename=True, **QUICK
    )
    [name] = dataset.manifest["g"].settings["hide_statics"]
    assert json.loads((tmp_path / "d.key.json").read_text())["g"][name] == "even"
    assert (
        name not in (tmp_path / "d/types/g.typ").read_text() + dataset.path("g", "next", "train").read_text()
    )


def test_two_sizes_of_a_game_get_the_same_names():
    small, large, other = (Renaming(iggp.source(name), 0).key for name in ("hanoi", "hanoi:discs=4", "nim"))
    assert small.items() < large.items() and small.keys().isdisjoint(other)


def test_a_size_that_has_names_of_its_own_keeps_them_and_its_key(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("iggp.catalogue.builtin.family", str)
        before = iggp.generate("hanoi:discs=2", tmp_path / "d", rename=True, **QUICK).checksum()
    key = (tmp_path / "d.key.json").read_text()
    assert iggp.generate("hanoi:discs=2", tmp_path / "d", rename=True, **QUICK).checksum() == before
    assert (tmp_path / "d.key.json").read_text() == key


@pytest.mark.parametrize("options", [{}, {"rename": True, "hide_statics": ["next_count"]}])
def test_a_redrawn_dataset_differs_by_its_seed_alone(tmp_path, options):
    dataset = iggp.generate("nim", tmp_path / "d", seed=3, **QUICK | options)
    if not options:  # new names put the moves in another order, so the same seed draws others
        assert redraw(dataset, "nim", 3, tmp_path / "same").checksum() == dataset.checksum()
    other = redraw(dataset, "nim", 4, tmp_path / "other")
    old, new = (each.read("nim", "next", "train") for each in (dataset, other))
    assert other.checksum() != dataset.checksum() and (old.atoms, old.statics) == (new.atoms, new.statics)


def test_recorded_matches_cannot_be_redrawn(tmp_path):
    dataset = iggp.generate("nim", tmp_path / "d", matches=iggp.MatchRecord(moves=[]), workers=1)
    with pytest.raises(iggp.InputError, match="come from recorded matches"):
        redraw(dataset, "nim", 1, tmp_path / "other")


def test_rules_in_another_syntax_are_stored_as_kif(tmp_path):
    rules = """role(r). init(at(1)). place(1). place(2). goal(r, 100).
        legal(r, go(N)) :- place(N). next(at(N)) :- does(r, go(N)). terminal :- true(at(2)).
        goal(r, 0) :- true(at(9))."""
    for rename in False, True:
        dataset = iggp.generate(iggp.Source("g", rules), tmp_path / str(rename), rename=rename, workers=1)
        assert len(gdl.parse(text := dataset.source("g").text)) == 9 and ("place" in text) != rename
        [unfired] = dataset.manifest["g"].unfired
        assert (
            "(goal" in text.splitlines()[unfired["line"] - 1]
            and " 0)" in text.splitlines()[unfired["line"] - 1]
        )
        assert iggp.audit(dataset, workers=1).totals["unreachable"] == 1
