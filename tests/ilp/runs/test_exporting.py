import re

import clingo
import pytest

import iggp
from iggp.ilp.programs import names
from iggp.runtime.files import locked

SYSTEMS = ["popper", "aleph", "metagol", "ilasp"]

# Loads each file into a module of its own, with Aleph's directives as stubs, and prints each predicate.
LOADER = """
:- op(500, fy, #).
:- multifile metagol:max_clauses/1.
set(_, _). modeh(_, _). modeb(_, _). determination(_, _).
load(Pattern) :- expand_file_name(Pattern, Files),
    forall(member(File, Files), (load_files(File:File, []), writeln(File),
        forall((source_file(File:Head, File), functor(Head, Name, _), current_predicate(system:Name/_)),
               writeln(reserved(Name))))).
"""


@pytest.fixture(scope="module")
def exports(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for system in SYSTEMS:
        iggp.export(dataset.folder, system, folder / system, workers=1)
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("system", "files"),
    [
        ("popper", ["bk.pl", "exs.pl"]),
        ("aleph", ["task.b", "task.f", "task.n", "learn.pl"]),
        ("metagol", ["learn.pl"]),
    ],
)
def test_every_prolog_file_loads_in_swi_prolog(exports, swipl, tmp_path, system, files):
    (tmp_path / "loader.pl").write_text(LOADER)
    paths = [str(path) for name in files for path in (exports / system).glob(f"*/*/*/{name}")]
    goal = ", ".join(f"load('{exports / system}/*/*/*/{name}')" for name in files)
    assert sorted(swipl(goal, tmp_path / "loader.pl").split()) == sorted(paths)
    assert len(paths) > 30


def test_clingo_reads_what_popper_and_ilasp_give_it(exports):
    for path in [*exports.glob("popper/train/*/*/b*.pl"), *exports.glob("ilasp/train/*/*/task.las")]:
        text = re.sub(r"(?m)^#(mode|constant|maxv|max_penalty|pos).*", "", path.read_text())
        control = clingo.Control(["-Wnone"])
        control.add(text)
        control.ground()
        assert len(control.symbolic_atoms) == len(set(re.findall(r"(?m)^[a-z].*", text)))


def test_the_examples_are_the_labels_with_ids_of_their_split(dataset, exports, tmp_path):
    for game, target, split in dataset.files:
        task = dataset.read(game, target, split)
        paths = [p for p in exports.glob(f"popper/{split}/{game}/*/exs.pl") if target in p.parent.name]
        text = "".join(path.read_text() for path in paths)
        assert set(re.findall(r"(?m)^...\(\w+\(([a-z])[0-9]", text)) == {names.ID_LETTERS[split]}
        for label in ("pos", "neg"):
            program = iggp.parse_program(
                "".join(f"{a}.\n" for a in re.findall(rf"(?m)^{label}\((.*)\)\.$", text))
            )
            result = iggp.score(program, task)
            assert result.solved if label == "pos" else result.tp == result.tn == 0


def test_added_predicates_mean_the_same_to_prolog_and_to_the_scorer(dataset, exports, swipl):
    body = "iggp_not_true_control(E, Q), iggp_is_Red(R), iggp_distinct_{0}(P, Q), gdl_close(R, P)"
    agent = dataset.types("awkward").argument_types(("next_control", 1))[0]
    body = body.format(agent)
    answers = swipl(
        f"forall(({body}), format('next_control(~w, ~w).~n', [E, P]))",
        exports / "popper/test/awkward/next_control/bk.pl",
    )
    path = dataset.path("awkward", "next", "test")
    by_prolog, by_us = (
        iggp.score(iggp.parse_program(t), path) for t in (answers, f"next_control(E, P) :- {body}.")
    )
    assert by_prolog.sub_targets == by_us.sub_targets
    assert by_us.tp + by_us.fp > 0


def test_popper_s_bias(exports):
    bias = (exports / "popper/train/tictactoe/terminal/bias.pl").read_text()
    assert re.findall("head_pred.*", bias) == ["head_pred(terminal,1)."]
    assert "type(terminal,(iggp_state,))." in bias
    assert re.findall(r"_pred\((\w+)", bias) == re.findall(r"(?m)^type\((\w+)", bias)


def test_subtypes_merge_into_one_sort(board):
    from iggp.dataset.typing.typ import format_types, parse_types
    from iggp.ilp.learners.systems.split import ExportedSplit

    types = parse_types(format_types(board[1]) + "pos :> int.  4 :: int.  succ :: int -> int -> bool.")
    sorts = {each.name: each.sorts for each in ExportedSplit.of(iggp.Problem(board[0], types)).given()}
    assert (sorts["true_on"], sorts["gdl_succ"], sorts["true_turn"]) == (("int",), ("int", "int"), ("agent",))


def test_the_seed_decides_the_files(dataset, tmp_path, cli):
    options = [
        "--to",
        "aleph",
        "--task",
        "tictactoe_next",
        "--examples",
        20,
        "--noise",
        0.1,
        "--negatives",
        30,
    ]
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert (
            cli("export", dataset.folder, *options, "--seed", seed, "--out", tmp_path / name, "--jobs", 1)[0]
            == 0
        )
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    first, other = ((tmp_path / name / "train/tictactoe/next_cell/task.n").read_text() for name in "ac")
    assert first != other
    assert first.count("\n") == 30
    assert max(map(int, re.findall(r"\(e([0-9]+)", first))) <= 20


def test_another_export_is_not_overwritten(dataset, exports):
    before = contents(exports / "popper")
    with pytest.raises(iggp.InputError, match="other settings"):
        iggp.export(dataset.folder, "popper", exports / "popper", sampling=iggp.Sampling(examples=1))
    with pytest.raises(iggp.InputError, match="not from `iggp export`"):
        iggp.export(dataset.folder, "popper", exports)
    assert contents(exports / "popper") == before


def test_an_export_has_its_folder_to_itself_and_ignores_hidden_files(dataset, tmp_path):
    (tmp_path / ".DS_Store").touch()
    with locked(tmp_path), pytest.raises(iggp.InputError, match="another run"):
        iggp.export(dataset, "aleph", tmp_path, overwrite=True, workers=1)
    assert iggp.export(dataset, "aleph", tmp_path, splits=["test"], workers=1)


def test_an_export_gives_away_the_noise_only_on_request(dataset, tmp_path, cli):
    command = ["export", dataset.folder, "--to", "aleph", "--task", "tictactoe_legal", "--noise", 0.2]
    command += ["--split", "train", "--jobs", 1, "--out", tmp_path]
    settings = tmp_path / "train/tictactoe/legal_mark/task.b"
    assert cli(*command)[0] == 0
    assert "minacc" not in settings.read_text()
    assert "other settings" in cli(*command, "--tell-noise")[2]
    assert cli(*command, "--tell-noise", "--overwrite")[0] == 0
    assert "minacc" in settings.read_text()
