import numpy as np
import pytest

from iggp.runtime.errors import InputError
from iggp.runtime.options import checks_options


@checks_options
def scaled(values, *, factor: float = 1.0, count: int | None = None, names: list[str] | None = None):
    return [value * factor for value in values[:count]]


@pytest.mark.parametrize(
    "options", [{"factor": 2}, {"factor": np.float32(2), "count": np.int64(1), "names": ["a"]}]
)
def test_any_number_of_the_right_kind_will_do(options):
    assert scaled([3], **options) == [6]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": 2}, "unknown option 'factors': choose from values, factor"),
        ({"count": True}, "count must be int"),
        ({"factor": None}, "factor must be float, not None"),
        ({"count": 1.5}, r"count must be int \| None, not 1.5"),
    ],
)
def test_a_wrong_option_is_our_own_error(options, message):
    with pytest.raises(InputError, match=message):
        scaled([3], **options)
