import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iggp.runtime import files
from iggp.runtime.errors import InputError
from iggp.runtime.folder import Layout, open_folder

NOTES = Layout("notes", lambda folder: {})
JOURNAL = ".iggp-notes.jsonl"


def write(out, contents, overwrite=False, **options):
    with open_folder(NOTES, out, overwrite) as folder:
        folder.write(contents, **options)


def clear(out):
    with open_folder(NOTES, out, overwrite=True) as folder:
        folder.write({}, remove=folder.names())


@given(
    st.lists(st.tuples(st.sampled_from(["ours", "theirs", "clear"]), st.sampled_from(["a", "b/c", "b/d"])))
)
def test_the_folder_follows_a_plain_model_of_who_made_what(steps):
    with tempfile.TemporaryDirectory() as name:
        out, model = Path(name), {}
        for number, (step, path) in enumerate(steps):
            if step == "clear":
                clear(out)
                model = {path: text for path, text in model.items() if text.startswith("theirs")}
            elif step == "theirs":
                files.write(out / path, model.setdefault(path, f"theirs {number}"))
            elif model.get(path, "").startswith("theirs"):
                with pytest.raises(InputError, match="in the way"):
                    write(out, {"first": "x", path: "ours"}, overwrite=True)
            else:
                model[path] = f"ours {number}"
                write(out, {path: model[path]})
        found = {p.relative_to(out).as_posix(): p.read_text() for p in out.rglob("[!.]*") if p.is_file()}
        assert found == model


def test_an_edited_file_is_replaced_only_on_request_and_new_line_ends_are_no_edit(tmp_path):
    write(tmp_path, {"a": "one\n", "b": "one\n"})
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfone\r\n")
    (tmp_path / "b").write_text("edited")
    write(tmp_path, {"a": "two\n"})
    with pytest.raises(InputError, match="has been changed"):
        write(tmp_path, {"b": "two\n"})
    write(tmp_path, {"b": "two\n"}, overwrite=True)
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text() == "two\n"


def test_a_file_that_happens_to_match_stays_its_owners(tmp_path):
    (tmp_path / "a").write_text("same")
    write(tmp_path, {"a": "same", "b": "ours"})
    clear(tmp_path)
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["a"]


def test_a_journal_that_outlived_its_files_claims_nothing(tmp_path):
    write(tmp_path, {"a": "ours"})
    (tmp_path / "a").write_text("put here after the folder was emptied")
    with pytest.raises(InputError, match="in the way"):
        write(tmp_path, {"a": "new"}, overwrite=True)


def test_a_run_that_writes_nothing_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), open_folder(NOTES, tmp_path / "new/deep") as folder:
        (folder.scratch / "draft").touch()
        raise KeyError
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("link", ["sub", "sub/a", JOURNAL, files.LOCK])
def test_a_link_leads_nowhere(tmp_path, snapshot, link):
    out, elsewhere = tmp_path / "out", tmp_path / "elsewhere"
    write(out, {"sub/a": "ours", "b": "ours"})
    (out / files.LOCK).touch()
    shutil.copytree(out, elsewhere)
    (shutil.rmtree if link == "sub" else Path.unlink)(out / link)
    (out / link).symlink_to(elsewhere / link)
    before = snapshot(elsewhere)
    with pytest.raises(InputError, match="symbolic link"):
        write(out, {"sub/a": "new"}, overwrite=True, remove=["sub/a"])
    assert snapshot(elsewhere) == before


def test_the_folder_itself_may_be_a_link(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link", {"a": "ours"})
    assert (tmp_path / "real/a").read_text() == "ours"


@pytest.mark.parametrize("name", ["../victim", "sub/../../victim", "ABSOLUTE", "", "a\0"])
def test_a_path_in_a_journal_stays_inside(tmp_path, name):
    (victim := tmp_path / "victim").write_text("theirs")
    write(tmp_path / "out", {"sub/a": "ours"})
    entry = {"files": {name.replace("ABSOLUTE", str(victim)): hashlib.sha256(b"theirs").hexdigest()}}
    with (tmp_path / "out" / JOURNAL).open("a") as journal:
        print(json.dumps(entry), file=journal)
    with pytest.raises(InputError, match="not a path inside"):
        clear(tmp_path / "out")
    assert victim.exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (JOURNAL, '{"format": 2, "shape": "unknown"}\n', "has format 2.*upgrade"),
        (JOURNAL, "my notes", "is not a list of the files"),
        (files.LOCK, "my notes", "in the way"),
    ],
)
def test_hidden_files_that_cannot_be_used_are_kept(tmp_path, snapshot, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        write(tmp_path, {"a": "ours"}, overwrite=True)
    assert snapshot(tmp_path) == {name: text.encode()}


KILLED = """
import os, sys
from iggp.runtime import files
from iggp.runtime.folder import Layout, open_folder

write = files.write
with open_folder(Layout("notes", lambda folder: {}), sys.argv[1]) as folder:
    (folder.scratch / "draft").touch()
    folder.write({"a": "new"}, job="first")
    files.write = lambda path, text: os._exit(9) if path.name == "c" else write(path, text)
    folder.write({"b": "new", "c": "new"}, job="second")
"""


def test_a_killed_run_resumes_to_the_same_bytes(tmp_path, snapshot):
    killed, calm = tmp_path / "killed", tmp_path / "calm"
    write(killed, {"c": "old"})
    assert subprocess.run([sys.executable, "-c", KILLED, killed]).returncode == 9
    with (killed / JOURNAL).open("a") as journal:
        journal.write('{"files": {"cut sh')
    with open_folder(NOTES, killed) as folder:
        assert (folder.finished("first"), folder.finished("second")) == (["a"], None)
        folder.write({"b": "new", "c": "new"}, job="second")
    write(calm, {"b": "new", "c": "new"}, job="second")
    write(calm, {"a": "new"}, job="first")
    assert snapshot(killed) == snapshot(calm)


def test_the_journal_is_rewritten_twice_however_many_jobs_there_are(tmp_path, monkeypatch):
    written, real = [], files.write
    monkeypatch.setattr(files, "write", lambda path, text: written.append(path.name) or real(path, text))
    with open_folder(NOTES, tmp_path) as folder:
        for number in range(100):
            folder.write({f"job{number}": "done"})
    assert written.count(JOURNAL) == 2
