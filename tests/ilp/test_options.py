import pickle
from dataclasses import replace

import pytest

import iggp


@pytest.mark.parametrize(
    "name", ["Plan", "Sampling", "Selection", "parse_program", "to_gdl", "assemble", "write_report"]
)
def test_an_unknown_keyword_is_an_input_error(name):
    with pytest.raises(iggp.InputError, match="unknown option 'colour': choose from "):
        getattr(iggp, name)(colour="red")


def test_a_plan_takes_the_options_of_its_bases_and_survives_copying():
    plan = iggp.Plan(games="nim", timeout=5, seeds=range(2))
    assert pickle.loads(pickle.dumps(plan)) == plan
    assert replace(plan, timeout=6).seeds == [0, 1]
    with pytest.raises(iggp.InputError, match="seeds cannot be"):
        replace(plan, seeds=["one"])
