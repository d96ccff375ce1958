from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import iggp
from iggp.dataset.formats import lines


@pytest.fixture(params=["python", "kernel"], scope="module", autouse=True)
def scanner(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_KERNEL_BYTES", 0 if request.param == "kernel" else 10**12)
        yield request.param


@pytest.fixture(scope="module")
def read_bytes(tmp_path_factory):
    path = tmp_path_factory.mktemp("dat") / "some.dat"

    def read(data):
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return iggp.read(path)

    return read


def written(task):
    copy = task.path.with_name("copy.dat")
    iggp.write(task, copy)
    return copy.read_bytes().decode()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \t\n\n"),
        lambda text: text.replace("\t", "    "),
        lambda text: text.replace("\tdoes(r, go)", "does ( r,go )", 1),
        lambda text: text.replace("statics:", "Static :").replace("positives:", "positive:"),
        lambda text: text.replace("\ttrue_at(1)\n", "\ttrue_at(1)\n\tdoes(r, go)\n"),
        str.rstrip,
    ],
)
def test_untidy_files_read_as_the_tidy_one(read_bytes, dat_text, change):
    assert written(read_bytes(change(dat_text))) == dat_text


def test_repeats_in_atoms_count_once_and_are_written_back(read_bytes, dat_text):
    text = dat_text.replace("\tnext_at(3)\n", "\tnext_at(3)\n\tnext_at(1)\n", 1)
    task = read_bytes(text)
    assert len(task.atoms) == 4
    assert written(task) == text


def test_nested_and_unusual_names(read_bytes, dat_text):
    text = dat_text.replace("succ(1, 2)", "a+(f(é, g(1)), <=)")
    task = read_bytes(text)
    assert task.statics[0].args == ("(f é (g 1))", "<=")
    assert written(task) == text


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("succ(2, 3)", "succ(2, 3", 11, r"expected ',' or '\)'"),
        ("succ(2, 3)", "succ(2,, 3)", 11, "expected a name"),
        ("succ(2, 3)", "succ(2, 3))", 11, "end of the line"),
        ("succ(2, 3)", "succ(2, \0)", 11, "not printable"),
        ("succ(2, 3)", "f(" * 5000, 11, "nest"),
        ("statics:", "facts:", 9, r"expected '\('"),
        ("statics:", "background:", 9, "expected 'statics:'"),
        ("statics:", "", 10, "expected 'statics:'"),
        ("---", "", 9, "expected '---'"),
        ("positives:\n\tnext_at(2)", "positives:\n\tnext_at(7)", 22, "not listed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_file_is_an_error_with_its_line(read_bytes, dat_text, old, new, line, message):
    with pytest.raises(iggp.InputError, match=message) as error:
        read_bytes(dat_text.replace(old, new, 1))
    assert error.value.line == line


def test_a_file_cut_anywhere_but_between_examples_is_an_error(read_bytes, dat_text):
    for length in range(len(dat_text)):
        text = dat_text[:length]
        ends = text.count("---")
        if ends and ends % 2 == 0 and text.rstrip().endswith("---"):
            assert len(read_bytes(text)) == ends // 2 - 1
            continue
        with pytest.raises(iggp.InputError) as error:
            read_bytes(text)
        assert error.value.line == text.rstrip().count("\n") + 1


pieces = st.sampled_from([b"(", b")", b",", b", ", b"\n", b"\t", b"---", b"a", b"positives:", b"\r", b"\xff"])


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, 330), st.integers(0, 6), pieces | st.binary(max_size=3)), max_size=3)
)
def test_any_damage_gives_our_error_or_a_task_that_reads_back(read_bytes, dat_text, edits):
    data = dat_text.encode()
    for at, length, piece in edits:
        data = data[:at] + piece + data[at + length :]
    task = None
    with suppress(iggp.InputError):
        task = read_bytes(data)
    if task is not None:
        assert all(atom.term.name == atom.name for atom in task.atoms + task.statics + task.facts)
        assert list(read_bytes(written(task))) == list(task)


@given(st.lists(st.text("ab(), \t", max_size=20), max_size=30))
def test_lines_are_numbered_by_first_appearance(texts):
    codes, _, _ = lines._scan("\n".join(texts).encode())
    distinct = list(dict.fromkeys(texts or [""]))
    assert codes.tolist() == [distinct.index(text) for text in texts or [""]]


@pytest.mark.parametrize("name", ["tictactoe_next_train", "ttcc4_goal_train", "minimal_decay_terminal_train"])
def test_published_files_write_back(reference, read_bytes, name):
    data = (reference / "published" / "data" / "train" / f"{name}.dat").read_bytes()
    assert written(read_bytes(data)).encode() == data


def test_a_target_in_capitals_is_refused(dat_file, dat_text):
    dat_file.write_text(dat_text.upper())
    with pytest.raises(iggp.InputError, match=r":2:1: .* write next, not NEXT"):
        iggp.read(dat_file)
