import json
import re

import pytest

import iggp
from iggp.dataset.generate.renaming import Renaming

KEPT = "true does goal legal next terminal role init base input distinct not or and bool"


def examples(task, key):
    def old(atoms):
        return {re.sub(r"[a-z]+", lambda name: key.get(name[0], name[0]), atom) for atom in atoms}

    return old(task.atoms), [(old(triple.background), old(triple.positives)) for triple in task]


@pytest.mark.parametrize("sampler", ["uniform", "covering"])
def test_the_key_gives_back_the_plain_dataset(tmp_path, sampler):
    plain, renamed = (
        iggp.generate("nim", tmp_path / str(rename), rename=rename, sampler=sampler, episodes=10, workers=1)
        for rename in (False, True)
    )
    key = json.loads((tmp_path / "True.key.json").read_text())["nim"]
    assert not (tmp_path / "False.key.json").exists()
    for file in plain.files:
        assert examples(renamed.read(*file), key) == examples(plain.read(*file), {})
    assert iggp.audit(renamed.folder, workers=1).totals == iggp.audit(plain.folder, workers=1).totals


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
def test_no_old_name_is_left_in_the_folder(tmp_path):
    rules = """; The secret game of Zebra
        (ROLE Zebra) (<= (legal ?animal (graze ?where)) (role ?animal) (meadow ?where)) (meadow north) (meadow south)
        (<= (next (eaten ?where)) (does zebra (graze ?where))) (<= terminal (true (eaten north)))
        (goal zebra 100) (<= (goal zebra 0) (true (eaten moon)))"""
    source = iggp.Source("g", rules, starts=("(init hungry) ; peckish", "(init sleepy)"))
    dataset = iggp.generate(source, tmp_path / "d", rename=True, sampler="covering", workers=1)
    key = json.loads((tmp_path / "d.key.json").read_text())["g"]
    assert set(key.values()) == {
        "Zebra",
        "graze",
        "meadow",
        "north",
        "south",
        "eaten",
        "moon",
        "hungry",
        "sleepy",
    }
    text = " ".join(path.read_text().lower() for path in dataset.folder.rglob("*.*"))
    assert not [word for word in [*key.values(), "secret", "animal", "peckish"] if word.lower() in text]
    assert "100" in text and len(dataset.manifest["g"].unfired) == 1
    assert iggp.audit(dataset.folder, workers=1).totals["unreachable"] == 1


def test_given_types_are_renamed_too():
    source = Renaming(iggp.source("tictactoe"), 0).source
    assert set(re.findall(r"[a-z]*[aeiou][a-z]*", source.text + source.types)) <= set(KEPT.split())


def test_names_depend_on_the_seed_alone():
    first, again, other = (Renaming(iggp.source("nim"), seed).key for seed in (0, 0, 1))
    assert first == again and first.keys().isdisjoint(other)


def test_the_key_gathers_games_is_restored_and_replaces_no_other_file(tmp_path):
    options, key = {"rename": True, "episodes": 5, "workers": 1}, tmp_path / "d.key.json"
    key.write_text("my notes")
    with pytest.raises(iggp.InputError, match="holds something else"):
        iggp.generate("nim", tmp_path / "d", **options)
    assert key.read_text() == "my notes"
    key.unlink()
    for game in "nim", "chomp":
        iggp.generate(game, tmp_path / "d", **options)
    both = key.read_text()
    assert set(json.loads(both)) == {"nim", "chomp"}
    key.unlink()
    iggp.generate(["nim", "chomp"], tmp_path / "d", **options)
    assert key.read_text() == both
