"""The answer key: all that grading needs, packed into one string so that any table of entries can hold it."""

import base64
import zlib
from typing import Self

import msgspec

from iggp.catalogue.lookup import Source
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.dataset.typing.typ import format_types, parse_types
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.runtime.errors import InputError

MAX_BYTES = 256 << 20
"""The most that a key may unpack to."""


class AnswerKey(msgspec.Struct, frozen=True):
    """A game's rules and types, and a task's examples: first the shown ones, and then those that are held out."""

    rules: str
    starts: tuple[str, ...]
    types: str | None
    statics: list[str]
    facts: list[str]
    atoms: list[str]
    examples: list[tuple[list[int], list[int]]]
    """Each one's background as places in `facts`, and its positives as places in `atoms`."""
    shown: int

    @classmethod
    def of(cls, source: Source, types: Signature | None, task: Task, shown: int) -> Self:
        """Return the key for the examples of `task`, of which the first `shown` are in the question."""
        given, labels = task.backgrounds, task.positives
        examples = [(given.row(place).tolist(), labels.row(place).tolist()) for place in range(len(task))]
        columns = (list(map(str, each)) for each in (task.statics, given.spellings, labels.spellings))
        statics, facts, atoms = columns
        written = format_types(types) if types else None
        return cls(source.text, source.starts, written, statics, facts, atoms, examples, shown)

    def packed(self) -> str:
        """Return the key as JSON, compressed with zlib and written in Base64."""
        return base64.b64encode(zlib.compress(msgspec.json.encode(self))).decode()

    @classmethod
    def unpacked(cls, text: str) -> Self:
        """Return the key that `packed` made `text` of. Raises `InputError` if it is damaged."""
        try:
            content = zlib.decompressobj().decompress(base64.b64decode(text), MAX_BYTES)
            return msgspec.json.decode(content, type=cls)
        except (ValueError, zlib.error, msgspec.DecodeError) as error:
            raise InputError(f"the entry's answer key is damaged ({error})") from None

    def source(self) -> Source:
        """Return the game."""
        return Source("game", self.rules, self.starts, origin="the game")

    def vocabulary(self) -> Vocabulary:
        """Return the examples as a task, with its types."""
        backgrounds = AtomTable.from_rows(self.facts, [given for given, _ in self.examples])
        positives = AtomTable.from_rows(self.atoms, [labels for _, labels in self.examples])
        types = None if self.types is None else parse_types(self.types)
        return Vocabulary(Task(self.statics, backgrounds, positives), types)
