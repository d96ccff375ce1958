"""A game's rules, parsed and checked but not yet evaluated."""

from collections.abc import Iterable, Iterator

from gdl.errors import Error, LimitError, RulesError
from gdl.language import checks
from gdl.language.dependencies import dependents
from gdl.language.domains import PLAY
from gdl.language.normalise import normalise
from gdl.language.parser import Reader, Sentence
from gdl.language.rules import COMMON_TARGETS, DOES, INIT, TARGETS, TRUE, Rule
from gdl.language.terms import Term

MAX_RULES = 200_000
"""How many rules all the sentences together may multiply out to."""


class Rulebook:
    """The rules in a text, parsed and checked.

    Args:
        text: The rules in KIF.
        name: What stands for the text in messages.
        starts: A text of `init` facts for each start state.
        strict: Whether to raise the first error. If not, `errors` holds them all.

    Raises:
        RulesError: If the text is not a game, and `strict` is on.
        LimitError: If it is too long, or multiplies out to too many rules.
    """

    def __init__(self, text: str, name: str = "<text>", starts: Iterable[str] = (), *, strict: bool = True):
        self.text = text
        self.kif = text
        """The rules as plain KIF, which is `text` itself unless that had to be translated."""
        self.name = name
        reader = Reader()
        self._spellings = reader.spellings
        self.errors = reader.errors
        parsed = list(self._normalised(reader.read(text, name)))
        self.rules = tuple(dict.fromkeys(rule for _, rules in parsed for rule in rules))
        if isinstance(starts, str):
            raise Error("`starts` takes a list, with one text for each start state")
        read = (reader.read(start, f"{name}, start {number}") for number, start in enumerate(starts, 1))
        self.starts = tuple(map(self._start, read))
        """For each start state, the facts that were given for it."""
        defined = {rule.head.symbol for rule in self.rules}
        self.targets = {
            name: each for name, each in TARGETS.items() if name in COMMON_TARGETS or each in defined
        }
        """The relation of each of the game's targets, by its name. `sees` is one only if a rule defines it."""
        self.static = defined - dependents(self.rules, [TRUE, DOES])
        """The relations that are the same in every state."""

        complete = not self.errors  # if sentences were lost, what seems to be missing may not be
        self.errors += checks.errors(parsed, name, complete)
        self.errors.sort(key=Error.place)
        self.warnings = sorted(checks.warnings(parsed, name, complete, bool(self.starts)), key=Error.place)
        if strict and self.errors:
            raise self.errors[0]

    @property
    def choices(self) -> list[Rule]:
        """Rules for all that `true` and `does` can ever hold of."""
        return [*PLAY, *(Rule(Term("true", [fact])) for start in self.starts for fact in start)]

    def respell(self, term: Term) -> Term:
        """Return a term in the letter case that these rules gave its names."""
        name = self._spellings.get(term.name.lower(), term).name
        return Term(name, [self.respell(arg) for arg in term.args])

    def _normalised(self, sentences: list[Sentence]) -> Iterator[checks.Parsed]:
        total = 0
        for sentence in sentences:
            try:
                rules = normalise(sentence)
            except RulesError as error:
                self.errors.append(error)
                continue
            total += len(rules)
            if total > MAX_RULES:
                raise LimitError(f"the game passes the limit of {MAX_RULES:,} rules here", sentence.position)
            yield sentence, rules

    def _start(self, sentences: list[Sentence]) -> tuple[Term, ...]:
        rules = [rule for _, rules in self._normalised(sentences) for rule in rules]
        wrong = [rule for rule in rules if rule.head.symbol != INIT or rule.body or rule.head.variables()]
        self.errors += [RulesError("a start state holds only 'init' facts", rule.position) for rule in wrong]
        return () if wrong else tuple(rule.head.args[0] for rule in rules)
