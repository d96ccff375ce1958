import json

import pandas as pd
import pytest

import gdl
import iggp

RIGHT = "terminal :- forall(true_heap(_, N), N =:= 0)."
WRONG = "terminal :- true_heap(a, 0), true_heap(b, 0)."


def completion(*texts):
    return {"choices": [{"message": {"role": "assistant", "content": text}} for text in texts]}


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def test_the_command_counts_each_prompt_once_and_keeps_a_row_for_each_reply(cli, entry, tmp_path):
    nim, prompts, replies, out = entry("nim_terminal"), tmp_path / "p", tmp_path / "r", tmp_path / "out.csv"
    fresh = {"id": "fresh_2_1_terminal", "metadata": nim["metadata"] | {"game": "fresh_2_1"}}
    prompts.write_text(lines(nim, fresh, entry("nim_goal")))
    said = [(fresh, WRONG), (nim, RIGHT), (fresh, RIGHT), (fresh, None), (fresh, WRONG)]
    replies.write_text(lines(*({"id": each["id"], "reply": reply} for each, reply in said)))
    with pytest.warns(gdl.GameWarning, match="1 of the 3 prompts have no reply.*nim_goal"):
        status, printed, _ = cli("grade", prompts, replies, "--out", out, "--jobs", 1)
    assert status == 0
    assert [line.split()[:-1] for line in printed.splitlines()[1:5]] == [
        ["level", "2", "1", "4", "25.0"],
        ["goal", "1", "0", "0.0"],
        ["terminal", "2", "5", "62.5"],
        ["all", "3", "5", "41.7"],
    ]
    table, partial = pd.read_csv(out), iggp.grade(WRONG, nim).reward
    assert table["reward"].tolist() == pytest.approx([1, partial, 1, 0, partial, 0])
    assert table["sample"].fillna(0).tolist() == [1, 1, 2, 3, 4, 0]


@pytest.mark.parametrize(
    ("record", "field"),
    [
        ({"completion": [RIGHT, WRONG]}, None),
        ({"response": completion(RIGHT, WRONG)}, None),
        ({"id": "req_1", "custom_id": "nim_terminal", "response": {"body": completion(RIGHT, WRONG)}}, None),
        ({"reply": "", "turns": [{}, {"texts": [RIGHT, WRONG]}]}, "turns.-1.texts"),
    ],
)
def test_replies_as_servers_and_scripts_write_them(entry, record, field):
    table = iggp.grade_replies([entry("nim_terminal")], [{"id": "nim_terminal"} | record], field=field)
    assert table["verified"].tolist() == [True, False]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_one_indented_list_may_hold_both_the_prompts_and_the_replies(entry, tmp_path, encoding):
    records = [entry("nim_terminal") | {"reply": reply} for reply in (WRONG, RIGHT)]
    (path := tmp_path / "all.json").write_text(json.dumps(records, indent=2), encoding, newline="\r\n")
    assert iggp.grade_replies(path, path)["verified"].tolist() == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines({"reply": RIGHT}), 'r:2: there is no "id"'),
        (lines({"id": "nim_nxt", "reply": RIGHT}), "r:2: no prompt has the id 'nim_nxt'"),
        (lines({"id": "nim_terminal", "out": RIGHT}), "r:2: .* --field, name one of id, out"),
        (lines({"id": "nim_terminal", "reply": RIGHT, "response": WRONG}), "not clear which field"),
        (lines({"id": "nim_terminal", "reply": [{"role": "user", "content": ""}]}), "r:2: the reply is not"),
        (lines(RIGHT), "r:2: .* JSON object"),
        ('{"id": "nim_terminal", "reply": "termi', "r:2:33: not JSON"),
    ],
)
def test_a_record_that_cannot_be_used_is_named_by_its_line(entry, tmp_path, text, message):
    (tmp_path / "r").write_text(f"\n{text}")
    with pytest.raises(iggp.InputError, match=message):
        iggp.grade_replies([entry("nim_terminal")], tmp_path / "r")


def test_two_prompts_with_one_id_are_refused(entry):
    with pytest.raises(iggp.InputError, match=r"prompts\[1\]: another prompt has the id"):
        iggp.grade_replies([entry("nim_terminal"), entry("nim_terminal", "gdl")], [])
