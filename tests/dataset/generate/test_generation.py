import hashlib
import os
import subprocess
import sys
import warnings

import pytest

import gdl
import iggp
from iggp.dataset.layout import SPLITS


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def examples(dataset, target):
    return [triple for split in SPLITS for triple in dataset.read("counter", target, split)]


def argument(atoms, name):
    return next(atom.args[-1] for atom in atoms if atom.name == name)


def test_labels_follow_the_rules(counter, tmp_path):
    dataset = iggp.generate(counter, tmp_path / "out")
    other = {"Left": "Right", "Right": "Left"}
    for target in "goal", "legal", "next", "terminal":
        triples = examples(dataset, target)
        assert len({triple.background for triple in triples}) == len(triples) > 15
        for background, positives, _ in triples:
            count, turn = int(argument(background, "true_count")), argument(background, "true_turn")
            added = int(argument(background, "does_add")) if target == "next" else 0
            expected = {
                "goal": {f"goal({turn}, 0)", f"goal({other[turn]}, 100)"},
                "legal": {f"legal({other[turn]}, wait)"}
                | {f"legal_add({turn}, {n})" for n in (1, 2) if count + n <= 10},
                "next": {f"next_count({count + added})", f"next_turn({other[turn]})"},
                "terminal": {"terminal()"} if count == 10 else set(),
            }
            assert positives == expected[target]


def test_contents_and_order_of_sections(counter, tmp_path):
    task = iggp.generate(counter, tmp_path / "out").read("counter", "next", "train")
    assert list(dict.fromkeys(atom.name for atom in task.statics)) == ["other", "plus", "role", "succ"]
    for example in range(len(task)):
        for atoms in task.backgrounds[example], task.positives[example]:
            assert list(atoms) == sorted(atoms, key=iggp.unflatten)


@pytest.mark.parametrize("sampler", ["covering", "uniform"])
def test_a_state_lies_in_one_split_for_all_targets(counter, tmp_path, sampler):
    dataset = iggp.generate(counter, tmp_path / "out", sampler=sampler)
    total = dataset.manifest["counter"].states
    sizes = [len(dataset.read("counter", "goal", split)) for split in SPLITS]
    assert all(sizes)
    assert sampler == "covering" or sizes == [2 * total // 3, total // 6, total - 2 * total // 3 - total // 6]
    splits = {}
    for file in dataset.files:
        for triple in dataset.read(*file):
            state = frozenset(atom for atom in triple.background if atom.startswith("true"))
            assert splits.setdefault(state, file.split) == file.split
    assert len(splits) == total


def test_split_by_example(counter, tmp_path):
    dataset = iggp.generate(counter, tmp_path / "out", split_by="example", sampler="uniform")
    train, validate, test = (len(dataset.read("counter", "next", split)) for split in SPLITS)
    assert (train, validate) == (2 * (train + validate + test) // 3, (train + validate + test) // 6)


def test_episodes_stop_at_max_steps_and_use_every_start(counter, tmp_path):
    text = counter.read_text().replace("(init (count 0))", "")
    source = iggp.Source("counter", text, starts=("(init (count 0))", "(init (count 5))"))
    dataset = iggp.generate(source, tmp_path / "out", max_steps=1, sampler="uniform")
    assert {argument(triple.background, "true_count") for triple in examples(dataset, "goal")} == set(
        "012567"
    )
    assert dataset.source("counter").starts == source.starts


def test_the_seed_alone_decides_the_bytes(counter, tmp_path):
    def made(name, **options):
        return iggp.generate([counter, "nim"], tmp_path / name, episodes=2, workers=1, **options).checksum()

    assert made("one") != made("other", seed=1)
    assert made("circuit", sampler="uniform") == made("plain", sampler="uniform", engine="interpreter")
    command = [sys.executable, "-m", "iggp", "generate", counter, "nim", "--episodes", "2", "--jobs", "2"]
    subprocess.run(
        [*command, "--out", tmp_path / "two"], check=True, env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert contents(tmp_path / "two") == contents(tmp_path / "one")


def test_the_manifest_lists_every_file(counter, tmp_path):
    record = iggp.generate(counter, tmp_path / "out", seed=4).manifest["counter"]
    files = contents(tmp_path / "out")
    del files["manifest.json"]
    assert record.checksums == {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
    assert (len(files), record.engine, record.settings["seed"]) == (14, "circuit", 4)


def test_given_types_take_the_case_of_the_rules_and_gain_what_they_lack(counter, tmp_path):
    types = tmp_path / "mine.typ"
    types.write_text(
        iggp.format_types(iggp.infer_types(gdl.load(counter).rulebook)).upper().replace("WAIT", "x")
    )
    with pytest.warns(gdl.GameWarning, match=r"do not cover 2 .* legal\(Left, wait\)"):
        dataset = iggp.generate(counter, tmp_path / "out", types=types)
    for split in SPLITS:
        atoms = dataset.read("counter", "legal", split).atoms
        assert atoms[-3:] == ("legal(Right, x)", "legal(Left, wait)", "legal(Right, wait)")
    assert dataset.types("counter").atoms("legal") == list(atoms[:-2])


def test_a_game_with_no_move_to_make_gives_empty_files_and_a_warning(tmp_path):
    source = iggp.Source("over", "(role r) (init s) (legal r go) (<= terminal (true s)) (goal r 0)")
    with pytest.warns(gdl.GameWarning, match="no example for .*next train"):
        dataset = iggp.generate(source, tmp_path)
    assert sum(len(dataset.read(*file)) for file in dataset.files) == 3


def test_one_game_fails_and_the_others_finish(counter, tmp_path):
    with pytest.raises(iggp.InputError, match=r"(?s)1 of 2 games failed.*broken: "):
        iggp.generate([iggp.Source("broken", "(role r"), counter], tmp_path / "out", workers=1)
    assert iggp.Dataset(tmp_path / "out").games == ["counter"]


@pytest.mark.parametrize(
    ("games", "options", "message"),
    [
        ([], {}, "at least one game"),
        (["nim"], {"episodes": 0}, ">= 1"),
        (["nim"], {"episode": 5}, "unknown option 'episode'"),
        (["nim"], {"rename": "no"}, "rename must be bool"),
        (["nim"], {"workers": -1}, "below 0"),
        (["nim"], {"engine": "fast"}, "fast"),
        (["nim"], {"split_by": "game"}, "state, example"),
        (["nim", "hanoi"], {"types": "x.typ"}, "one game"),
        (["nim", iggp.Source("Nim", "")], {}, "both be named"),
        ([iggp.Source("../up", "")], {}, "letters, digits"),
        ([iggp.Source("broken", "(role r")], {}, ":1:"),
    ],
)
def test_bad_input_leaves_nothing(tmp_path, games, options, message):
    with pytest.raises(gdl.Error, match=message):
        iggp.generate(games, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["tictactoe", "sokoban", "minimal_even", "fizzbuzz"])
def test_published_games_give_the_published_atoms_and_statics(reference, tmp_path, name):
    published = iggp.Dataset(reference / "published")
    ours = iggp.generate(published.source(name), tmp_path, episodes=7)
    for target in "goal", "legal", "next", "terminal":
        new, old = ours.read(name, target, "test"), published.read(name, target, "test")
        assert (new.atoms, new.statics) == (old.atoms, old.statics)


def test_a_loaded_game_is_refused_with_what_to_give(counter, tmp_path):
    with pytest.raises(iggp.InputError, match="its name, its path"):
        iggp.generate(iggp.game(counter), tmp_path / "out")


def test_rules_in_capitals_keep_the_atoms_of_their_given_types(counter, tmp_path):
    plain = iggp.generate(counter, tmp_path / "plain", episodes=2)
    counter.with_suffix(".typ").write_text(iggp.format_types(plain.types("counter")))
    counter.write_text(counter.read_text().upper())
    loud = iggp.generate(counter, tmp_path / "loud", episodes=2)
    for file in plain.files:
        assert sorted(map(str.lower, loud.read(*file).atoms)) == sorted(
            map(str.lower, plain.read(*file).atoms)
        )
        assert loud.types("counter").atoms(file.target) == list(loud.read(*file).atoms)


def test_files_of_one_name_take_their_folders_names_unless_they_are_given_others(tmp_path):
    paths = [tmp_path / folder / "rules.gdl" for folder in ("one heap", "two")]
    for heaps, path in enumerate(paths, 1):
        path.parent.mkdir()
        path.write_text(iggp.source(f"nim:heaps={heaps},largest=9").text)
    options = {"sampler": "uniform", "episodes": 5, "workers": 1}
    with warnings.catch_warnings(action="ignore"):  # of having so few states
        assert iggp.generate([*paths, f"mine={paths[0]}"], tmp_path / "a", **options).games == [
            "mine",
            "one_heap",
            "two",
        ]
        assert iggp.generate([paths[0], paths[0]], tmp_path / "b", **options).games == ["rules"]
    with pytest.raises(iggp.InputError, match="another name, as in NAME=FILE"):
        iggp.generate(paths[1], tmp_path / "b", **options)
