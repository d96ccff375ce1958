"""The base of the records in which users give the options of an ILP run or export."""

from dataclasses import dataclass, fields
from typing import Any, Self

from iggp.runtime.errors import unknown
from iggp.runtime.options import check_fields


@dataclass(frozen=True)
class CheckedRecord:
    """A frozen dataclass that raises `InputError` for a keyword that it lacks, or a value of the wrong type."""

    def __new__(cls, *values: Any, **options: Any) -> Self:
        """Refuse an unknown keyword before the dataclass's `__init__` can raise a `TypeError` for it."""
        names = [field.name for field in fields(cls)]
        for name in options:
            if name not in names:
                raise unknown("option", name, names)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        check_fields(self)
