import pytest

import iggp
from iggp.dataset.folder import types_beside


@pytest.fixture
def dataset(counter, tmp_path):
    return iggp.generate(counter, tmp_path / "out", episodes=5)


def test_a_lone_file_finds_the_types_of_its_dataset(dataset, dat_file):
    path = dataset.path("counter", "next", "test")
    assert types_beside(path) == dataset.types("counter")
    assert types_beside(dat_file) is None


def test_the_checksum_follows_the_files(dataset):
    before = dataset.checksum()
    dataset.path("counter", "goal", "test").write_text("")
    assert dataset.checksum() != before


def test_unknown_names_and_folders(dataset, tmp_path):
    with pytest.raises(iggp.InputError, match="choose from counter"):
        dataset.read("chess", "next", "test")
    with pytest.raises(iggp.InputError, match="not a dataset"):
        iggp.Dataset(tmp_path)


@pytest.mark.parametrize("text", ["{", "[]", '{"format": 99}', '{"format": 1, "games": {"a": {}}}'])
def test_a_damaged_manifest_is_an_error(dataset, text):
    (dataset.folder / "manifest.json").write_text(text)
    with pytest.raises(iggp.InputError, match=r"manifest\.json"):
        _ = dataset.manifest


def test_the_published_repository(reference):
    dataset = iggp.Dataset(reference / "published")
    assert (len(dataset.games), len(dataset.tasks), dataset.manifest) == (50, 200, {})
    assert len(dataset.source("sokoban").starts) == 7


def test_the_hidden_twins_that_macos_makes_are_not_tasks(dataset):
    path = dataset.path("counter", "goal", "test")
    path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
    assert iggp.Dataset(dataset.folder).files == dataset.files


def test_a_dataset_serves_as_its_path(dataset, tmp_path):
    assert len(iggp.evaluate(dataset, "mean", tmp_path / "results", workers=1)) == 4


def test_a_file_cut_between_two_examples(dataset):
    iggp.write(dataset.read("counter", "next", "train")[:2], dataset.path("counter", "next", "train"))
    with pytest.raises(iggp.InputError, match="has 2 examples, but was made with"):
        dataset.read("counter", "next", "train")
    (dataset.folder / "manifest.json").unlink()
    assert len(iggp.Dataset(dataset).read("counter", "next", "train")) == 2
