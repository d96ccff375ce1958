import json
import sys

import pytest

import iggp
from iggp.cli import main
from tests.dataset.conftest import counter as counter
from tests.dataset.conftest import dat_file as dat_file
from tests.dataset.conftest import dat_text as dat_text


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["iggp", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run


def test_printed_types_serve_generate(run, counter, tmp_path):
    _, printed, _ = run("types", counter)
    (tmp_path / "mine.typ").write_text(printed)
    status, table, _ = run("generate", counter, "--types", tmp_path / "mine.typ", "--out", tmp_path / "given")
    assert (status, table.splitlines()[1].split()[:2]) == (0, ["counter", "circuit"])
    assert (
        iggp.Dataset(tmp_path / "given").checksum()
        == iggp.generate(counter, tmp_path / "inferred").checksum()
    )


def test_an_unknown_sampler_is_refused_with_the_known_ones(run, counter, tmp_path):
    status, _, message = run("generate", counter, "--sampler", "best", "--out", tmp_path / "out")
    assert (status, "uniform, covering" in message) == (2, True)


def test_triples(run, dat_file, tmp_path):
    assert json.loads(run("triples", dat_file, "--index", 0)[1])["positives"] == ["next_at(2)"]
    assert run("triples", dat_file, "--out", tmp_path / "all.jsonl")[0] == 0
    assert run("triples", dat_file, "--out", tmp_path / "all.jsonl", "--index", 0)[0] == 2
    assert len((tmp_path / "all.jsonl").read_text().splitlines()) == 3


def test_a_truncated_file_exits_with_its_line(run, dat_file, dat_text):
    dat_file.write_text(dat_text[:25])
    status, printed, message = run("triples", dat_file)
    assert (status, printed) == (2, "")
    assert f"{dat_file}:3:" in message
