import pytest

import gdl
import iggp
from gdl.language.parser import parse, read_text
from iggp.catalogue import lookup, published


def sentences(*texts):
    return [sentence.term for text in texts for sentence in parse(text, "<text>")]


def test_digest_is_gits_blob_hash():
    assert published.digest(b"") == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
    assert published.digest(b"hello world\r\n") == "3b18e512dba79e4c8300dd08aeb37f8e728b8dad"


def test_a_repair_keeps_line_numbers():
    repair = published.Repair("2, 4-5", uncomment=True, add=["(c)"])
    assert repair.apply("%% (a)\nx.\n  %% (b)\ny.\nz.") == "(a)\n\n  (b)\n\n\n(c)\n"


def test_the_manifest_lists_every_file_of_every_task():
    manifest = published.manifest()
    assert (len(manifest.games), len(manifest.repairs)) == (50, 17)
    expected = {"LICENSE"}
    for name, paths in manifest.games.items():
        expected |= {*paths, f"types/{name}.typ"}
        for split in "train", "validate", "test":
            expected |= {
                f"data/{split}/{name}_{t}_{split}.dat" for t in ["goal", "legal", "next", "terminal"]
            }
    assert manifest.hashes.keys() == expected


def test_the_suite_verifies_and_repairs_to_the_reference_rules(reference):
    result = iggp.fetch(reference / "published")
    assert set(result.lacking) <= {"data/train/ttcc4_legal_train.dat"}
    assert not result.changed
    for name in published.manifest().games:
        expected = sentences(read_text(reference / "repaired" / f"{name}.gdl"))
        for source in (
            iggp.source(f"published/{name}"),
            lookup.dataset_source(reference / "published", name),
        ):
            assert sentences(source.text, *source.starts[:1]) == expected, name
            assert source.types == read_text(reference / "published" / "types" / f"{name}.typ")
    assert len(set(iggp.game("published/sokoban").starts)) == 7


@pytest.mark.parametrize("path", published.manifest().repairs)
def test_a_damaged_game_names_its_line_and_the_remedy(reference, path):
    with pytest.raises(gdl.RulesError, match="iggp fetch --from") as ours:
        iggp.game(reference / "published" / path)
    with pytest.raises(gdl.RulesError) as parsers:
        gdl.load(reference / "published" / path)
    is_read_as_prolog = "read as Prolog" in parsers.value.message  # and so fails later, at its first KIF
    assert ours.value.line == (1 if is_read_as_prolog else parsers.value.line)
