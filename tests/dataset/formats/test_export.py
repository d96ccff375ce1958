import io
import json

import pytest

import iggp


def exported(path, format, **options):
    file = io.BytesIO()
    iggp.write_triples(iggp.read(path), file, format, **options)
    if format == "jsonl":
        return [json.loads(line) for line in file.getvalue().splitlines()]
    return pytest.importorskip("pyarrow.parquet").read_table(io.BytesIO(file.getvalue())).to_pylist()


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_records_hold_the_triples(dat_file, dat_text, format):
    dat_file.write_bytes(dat_text.replace("done", 'é"\\').encode())
    assert exported(dat_file, format) == [
        {"example": index} | {key: list(atoms) for key, atoms in triple._asdict().items()}
        for index, triple in enumerate(iggp.read(dat_file))
    ]


def test_one_example_has_the_same_sample_as_among_all(dat_file):
    options = {"negatives": 1, "seed": 3, "statics": False}
    (record,) = exported(dat_file, "jsonl", examples=[-1], **options)
    assert record == exported(dat_file, "jsonl", **options)[2]
    assert record["background"] == ["does(r, go)", "true_at(2)"]
    assert record["negatives"] in (["next_at(1)"], ["next_at(2)"])


def test_bad_options(dat_file):
    with pytest.raises(iggp.InputError, match="no example 3"):
        exported(dat_file, "jsonl", examples=[3])
    with pytest.raises(iggp.InputError, match="jsonl, parquet"):
        exported(dat_file, "csv")
