"""A game's rules, parsed and checked but not yet evaluated."""

from collections.abc import Iterable

from gdl.errors import Error, RulesError
from gdl.language import checks
from gdl.language.dependencies import dependents
from gdl.language.domains import PLAY
from gdl.language.normalise import normalise_all
from gdl.language.parser import Reader, Sentence
from gdl.language.rules import COMMON_TARGETS, DOES, INIT, TARGETS, TRUE, Rule
from gdl.language.terms import Term
from gdl.language.translation.printing import format_rules
from gdl.language.translation.translating import translate


class Rulebook:
    """The rules in a text, parsed and checked.

    Args:
        text: The rules in KIF, in infix, Prolog or ASP syntax, or in Gamemaster's dialect. The text shows which.
        name: What stands for the text in messages.
        starts: A KIF text of `init` facts for each start state.
        strict: Whether to raise the first error. If not, `errors` holds them all.

    Raises:
        RulesError: If the text is not a game, and `strict` is on.
        LimitError: If it is too long, or multiplies out to too many rules.
    """

    def __init__(self, text: str, name: str = "<text>", starts: Iterable[str] = (), *, strict: bool = True):
        self.text = text
        """The rules as they were given."""
        self.name = name
        """What stands for the text in messages."""
        reader = Reader()
        self._spellings = reader.spellings
        self.errors = reader.errors
        """What is wrong with the text, in its order. With `strict`, a rulebook that exists has none."""
        parsed, readings, syntax, is_plain = translate(text, name, reader)
        self.syntax = syntax
        """The syntax that the text was found to be in."""
        self.rules = tuple(dict.fromkeys(rule for _, rules in parsed for rule in rules))
        """The rules and facts, each once. A rule with `or` is several."""
        self.kif = text if is_plain else format_rules(self.rules)
        """The rules as plain KIF, which is `text` itself unless that had to be translated."""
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
        oddities = [*readings, *checks.warnings(parsed, name, complete, bool(self.starts))]
        self.warnings = sorted({each.args: each for each in oddities}.values(), key=Error.place)
        """What is odd about the text but has a meaning, in its order."""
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

    def _start(self, sentences: list[Sentence]) -> tuple[Term, ...]:
        rules = [rule for _, rules in normalise_all(sentences, self.errors) for rule in rules]
        wrong = [rule for rule in rules if rule.head.symbol != INIT or rule.body or rule.head.variables()]
        self.errors += [RulesError("a start state holds only 'init' facts", rule.position) for rule in wrong]
        return () if wrong else tuple(rule.head.args[0] for rule in rules)
