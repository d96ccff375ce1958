import json

import iggp
from tests.dataset.conftest import counter as counter
from tests.dataset.conftest import dat_file as dat_file
from tests.dataset.conftest import dat_text as dat_text


def test_printed_types_serve_generate(cli, counter, tmp_path):
    _, printed, _ = cli("types", counter)
    (tmp_path / "mine.typ").write_text(printed)
    status, table, _ = cli("generate", counter, "--types", tmp_path / "mine.typ", "--out", tmp_path / "given")
    assert (status, table.splitlines()[1].split()[:2]) == (0, ["counter", "circuit"])
    assert (
        iggp.Dataset(tmp_path / "given").checksum()
        == iggp.generate(counter, tmp_path / "inferred").checksum()
    )


def test_an_unknown_sampler_is_refused_with_the_known_ones(cli, counter, tmp_path):
    status, _, message = cli("generate", counter, "--sampler", "best", "--out", tmp_path / "out")
    assert (status, "uniform, covering" in message) == (2, True)


def test_triples(cli, dat_file, tmp_path):
    assert json.loads(cli("triples", dat_file, "--index", 0)[1])["positives"] == ["next_at(2)"]
    assert cli("triples", dat_file, "--out", tmp_path / "all.jsonl")[0] == 0
    assert cli("triples", dat_file, "--out", tmp_path / "all.jsonl", "--index", 0)[0] == 2
    assert len((tmp_path / "all.jsonl").read_text().splitlines()) == 3


def test_a_truncated_file_exits_with_its_line(cli, dat_file, dat_text):
    dat_file.write_text(dat_text[:25])
    status, printed, message = cli("triples", dat_file)
    assert (status, printed) == (2, "")
    assert f"{dat_file}:3:" in message
