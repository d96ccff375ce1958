import numpy as np
import pandas as pd
import pytest

from iggp.runtime.errors import InputError
from iggp.studies.preferences import (
    Gridworld,
    Weights,
    label,
    learn_from,
    read_pairs,
    sample_segments,
    write_pairs,
)
from iggp.studies.preferences.pairfile import PairFile

WORLD = Gridworld([[0, 0], [3, 1]], Weights(goal=5, sheep=-5))
HEADER = "pair,segment,step,state,action,label\n"
CLEAN = HEADER + (
    "1,first,1,hall,open,1\n1,first,2,garden,dig,1\n1,second,1,hall,wait,1\n1,second,2,garden,dig,1\n"
    "2,first,1,garden,dig,0\n2,second,1,garden,plant,0\n"
)


def learn(tmp_path, text, name="pairs"):
    (tmp_path / f"{name}.csv").write_bytes(text.encode())
    return learn_from(tmp_path / f"{name}.csv", tmp_path / name).tables


def test_written_pairs_are_read_back(tmp_path):
    segments = sample_segments(WORLD, 50, np.random.default_rng(0))
    write_pairs(tmp_path / "pairs.csv", WORLD, segments, label(WORLD, segments))
    pairs = read_pairs(tmp_path / "pairs.csv", WORLD)
    assert np.array_equal(pairs.segments, segments) and np.array_equal(pairs.labels, label(WORLD, segments))


def test_names_alone_are_enough_to_learn_the_preferred_actions(tmp_path):
    tables = learn(tmp_path, CLEAN)
    best = tables["table"].query("advantage == 0")
    assert best[["state", "action", "seen"]].to_numpy().tolist() == [
        ["garden", "plant", 1],
        ["hall", "open", 1],
    ]
    assert tables["summary"]["value"].tolist() == [2, 0, 0, 1]
    assert len(pd.read_csv(tmp_path / "pairs" / "table.csv")) == 4


@pytest.mark.parametrize("rivals", ["ccccc", "cdddd", "cdefg"])
def test_an_action_that_won_three_of_four_outranks_one_that_won_its_only_pair(tmp_path, rivals):
    contests = enumerate(zip(["once", *["often"] * 4], rivals, [1, 1, 1, 1, 0], strict=True))
    rows = [f"{n},first,1,s,{own},{won}\n{n},second,1,s,{rival},\n" for n, (own, rival, won) in contests]
    table = learn(tmp_path, HEADER + "".join(rows))["table"]
    assert table.nlargest(1, "g")["action"].item() == "often"


@pytest.mark.parametrize("prior", [0.5, 3])
def test_the_prior_balances_the_evidence(tmp_path, prior):
    (tmp_path / "pairs.csv").write_text(HEADER + "1,first,1,s,a,1\n1,second,1,s,b,1\n")
    won, lost = learn_from(tmp_path / "pairs.csv", tmp_path / "out", prior=prior).tables["table"]["g"]
    assert won == pytest.approx(-lost) == pytest.approx(prior**2 / (1 + np.exp(won - lost)))
    with pytest.raises(InputError, match="prior is"):
        learn_from(tmp_path / "pairs.csv", tmp_path / "other", prior=-prior)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", " , ").replace("first", "First").replace("pair", "PAIR"),
        "\n" + CLEAN.replace("\n", ",\n,,,,,,\n\n"),
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        '"Round 2" of labelling,,,,,\n# columns: pair, segment, step, state, action, label\n\n' + CLEAN,
        HEADER + "".join(sorted(CLEAN.splitlines(keepends=True)[1:], key=lambda row: row[0] + row[::-1])),
        CLEAN.replace("dig,1", "dig").replace("wait,1", "wait,"),
        CLEAN.replace("dig,1", "dig,NA").replace("wait,1", "wait,#N/A") + "NA,NA,NA,NA,NA,NA\n",
        "".join(f'"{row or ""}",{line}\n' for row, line in enumerate(CLEAN.replace("t,0", "t,NaN").split())),
        "".join(",".join(line.split(",")[::-1]) + ",note\n" for line in CLEAN.splitlines()),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_table(tmp_path, text):
    pd.testing.assert_frame_equal(learn(tmp_path, text)["table"], learn(tmp_path, CLEAN, "clean")["table"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the header must name"),
        ("A title\n" + CLEAN.replace("label", "winner"), "but has 'pair,segment,step,state,action,winner'"),
        ("A title\n" + CLEAN + "3,left,1,hall,wait,1\n", ":9:1: the segment"),
        (CLEAN.replace("wait", '"wait'), "not a CSV file"),
        (HEADER, "holds no pairs"),
        (CLEAN + "2,first,1,hall,wait,0\n", ":8:1: pair 2 already has a step 1"),
        (CLEAN + "2,first,2,hall,wait,1\n", "an earlier row gave pair 2 0"),
        (CLEAN + "3,first,1,hall,wait,2\n", "the label is '2'"),
        (CLEAN + "3,first,1,hall,wait,inf\n", "the label is 'inf'"),
        (CLEAN + "3,first,1,hall,wait,NA\n3,second,1,hall,open,nan\n", "pair 3 has no label"),
        (CLEAN + "NA,first,1,hall,wait,1\n", "the pair is missing"),
        (CLEAN + "3,first,1,hall,wait,0,5\n", "more cells than the header"),
        (CLEAN + "3,first,1,,wait,1\n", "the state is missing"),
        (CLEAN + "3,left,1,hall,wait,1\n", "must be first or second"),
        (CLEAN + "3,first,1,hall,wait,1\n", "pair 3 has no second segment"),
        (CLEAN + "3,first,1,hall,wait,\n3,second,1,hall,open,\n", "pair 3 has no label"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        learn(tmp_path, text)
    assert not (tmp_path / "pairs").exists()


@pytest.mark.parametrize(("step", "message"), [("3,up", "'3' is not a state"), ("0,north", "up, down, left")])
def test_a_step_that_the_world_lacks_is_refused_with_its_line(tmp_path, step, message):
    (tmp_path / "pairs.csv").write_text(f"{HEADER}1,first,1,0,UP,1\n1,second,1,{step},1\n")
    with pytest.raises(InputError, match=f"pairs.csv:3:.*{message}"):
        read_pairs(tmp_path / "pairs.csv", WORLD)


def test_other_pairs_do_not_overwrite_a_result(tmp_path):
    learn(tmp_path, CLEAN)
    with pytest.raises(InputError, match="holds another run"):
        learn(tmp_path, CLEAN.replace(",0\n", ",1\n"))


def test_a_spreadsheet_s_decimal_comma(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("pair;segment;step;state;action;label\n1;first;1;a;b;0,25\n1;second;1;a;c;\n")
    assert PairFile(path).pairs([(0, 0), (0, 1)]).labels.tolist() == [0.25]


def test_a_word_for_a_missing_value_can_name_a_state_or_an_action(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text(f"{HEADER}1,first,1,NA,none,1\n1,second,1,NA,null,NA\n")
    assert list(PairFile(path).steps) == [("NA", "none"), ("NA", "null")]
