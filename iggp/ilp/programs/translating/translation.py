"""Programs in any language to safe, unflattened GDL rules that need nothing but `true` and `does`.

`next_on(E, X) :- \\+ true_on(E, X).` becomes `(<= (next (on ?x)) (not (true (on ?x))) (range ?x))`, with
a fact of `range` for each argument that `next_on` has among the task's atoms.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter

from gdl import DISTINCT, DOES, INIT, KEYWORDS, TARGETS, TRUE, Literal, Rule, RulesError, Symbol, Term, needed
from iggp.dataset.atoms import flatten, spell_atom, unflatten
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.ilp.programs.computing import faults
from iggp.ilp.programs.computing.grounding import World, grounded
from iggp.ilp.programs.program import Program, warn
from iggp.ilp.programs.reading.formulas import CUT
from iggp.ilp.programs.translating import folding, modes
from iggp.ilp.programs.translating.binding import Domains, safe_rules
from iggp.ilp.programs.translating.ids import SeparatedRules
from iggp.ilp.programs.translating.linking import Linked, helper_name, link, undefined
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.runtime.options import checks_options


@checks_options
def to_gdl(
    programs: Program | Sequence[Program], task: Task, types: Signature | None = None
) -> tuple[Rule, ...]:
    """Translate programs to GDL rules for a task's target.

    Args:
        programs: One program, or several that are read together.
        task: The task, which gives the static facts and the atoms that unsafe heads range over.
        types: The game's types, if the programs use them.

    Returns:
        The rules, with the static facts that they read. Each keeps the position of the clause that it came from.
            Clauses about single examples are left out. The rules may derive atoms that the task does not list,
            which scoring ignores.

    Raises:
        RulesError: If a program has no meaning for the task.
        LimitError: If its helpers unfold to too many rules.
    """
    several = [programs] if isinstance(programs, Program) else programs
    return tuple(translate(several, Vocabulary(task, types)).rules)


def translate(
    programs: Sequence[Program], vocabulary: Vocabulary, inputs: Sequence[Term] | None = None
) -> SeparatedRules:
    """Return the GDL rules that `programs` mean for the task of `vocabulary`, or raise an error of `to_gdl`.

    The clauses that are about single examples stay flat. `inputs` are all the atoms of `true` and `does` that the
    rules will meet, spelled as in the task. By default they are those that the task has or that its types allow.
    """
    if any(program.language == "python" for program in programs):
        raise RulesError("a Python program has no GDL rules")
    linked = link([program for program in programs if program.language != "gdl"], vocabulary)
    written = [rule for program in programs if program.language == "gdl" for rule in program.rules]
    rules = [*_Unflattener(linked, vocabulary, inputs), *(_completed(written, vocabulary) if written else ())]
    return SeparatedRules(rules, linked.particular)


def _completed(written: list[Rule], vocabulary: Vocabulary) -> list[Rule]:
    """GDL rules with the statics that they read. A whole game, known by its `init`, brings its own."""
    rules = [rule.map_atoms(vocabulary.respell) for rule in written]
    defined = {rule.head.symbol for rule in rules}
    is_game = INIT in defined
    rules = needed(rules, [vocabulary.target])
    if defined.isdisjoint(TARGETS.values()):
        raise RulesError(f"the program defines none of {', '.join(TARGETS)}", written[0].position)
    if not rules:
        warn(f"the program has no rule for {vocabulary.target[0]}")
    readers = {symbol: rule for rule in reversed(rules) for symbol in rule.relations()}
    statics = _statics(set(readers) - defined if is_game else set(readers), vocabulary)
    stated = {flatten(rule.head) for rule in rules if not rule.body}  # which the file may spell like others
    statics = [fact for fact in statics if flatten(fact) not in stated]
    known = {*defined, *KEYWORDS.items(), *vocabulary.signature.relations, *(s.symbol for s in statics)}
    for symbol in sorted(readers.keys() - known):
        if not is_game:
            raise undefined(symbol, readers[symbol], vocabulary)
        warn(f"nothing defines {symbol[0]}/{symbol[1]}, so it is false")
    return rules + list(map(Rule, statics))


def _statics(relations: set[Symbol], vocabulary: Vocabulary) -> list[Term]:
    """The static atoms of some relations. `p_f(a)` is one of `p` unless there is reason to doubt it."""
    found = []
    for symbol, facts in vocabulary.statics.items():
        relation = unflatten(spell_atom(facts[0]), relations - {symbol})
        if symbol in relations:
            found += facts
        elif symbol not in vocabulary.signature.relations and relation.symbol not in (symbol, TRUE, DOES):
            is_declared = relation.args[-1].symbol in vocabulary.signature.functors
            if relation.name in KEYWORDS or is_declared or relation.symbol not in vocabulary.statics:
                found += [unflatten(spell_atom(fact), [relation.symbol]) for fact in facts]
    return found


class _Unflattener:
    """Iterates over the GDL rules for some flat ones, and then the facts that they read."""

    def __init__(self, linked: Linked, vocabulary: Vocabulary, inputs: Sequence[Term] | None) -> None:
        self.linked, self.vocabulary, self.inputs = linked, vocabulary, inputs
        self.sets: dict[Symbol, Callable[[], Iterable[Term]]] = {}
        """The relations that stand for a set of terms, each with how to list it if it is needed."""
        self.prefix = helper_name("", vocabulary) + "."
        """What the names of our own relations begin with, and those of no helper."""
        self.safe: list[Rule] = []
        self.bare: dict[Symbol, Rule] = {}
        """The rules of the relations that `without_compounds` has made."""

    def __iter__(self) -> Iterator[Rule]:
        targets = list(filter(self.vocabulary.is_target, self.vocabulary.varying))
        universe = self.member("any", Term("?x"), self.universe).name
        domains = Domains(self.ranges, universe, self.prefix)
        flat = needed(self.with_callable_targets(), [*targets, *self.linked.cyclic])
        if computing := modes.computing(flat, self.vocabulary.is_target):
            yield from self.computed(computing, flat)
            asked = set(map(id, computing))
            flat = needed([rule for rule in flat if id(rule) not in asked], [*targets, *self.linked.cyclic])
        self.safe = safe_rules(flat, targets, domains)
        rules = [*map(self.rule, self.safe), *self.bare.values()]
        yield from rules
        read = dict.fromkeys(symbol for rule in rules for symbol in rule.relations())
        for symbol in read:
            if symbol in self.sets:
                yield from (Rule(Term(symbol[0], [term])) for term in dict.fromkeys(self.sets[symbol]()))
            elif not self.linked.nested:
                yield from map(Rule, self.vocabulary.statics.get(symbol, ()))
        if self.linked.nested:
            yield from map(Rule, _statics(set(read), self.vocabulary))

    def with_callable_targets(self) -> list[Rule]:
        """The rules, with a helper for each sub-target that a body calls: it may ask about any term, or none."""
        rules, is_target = self.linked.rules, self.vocabulary.is_target
        cutting = [rule for rule in rules if CUT in rule.body and is_target(rule.head.symbol)]
        if not (cutting or any(is_target(symbol) for rule in rules for symbol in rule.relations())):
            return rules

        def as_helper(atom: Term) -> Term:
            if not is_target(atom.symbol):
                return atom
            atom = unflatten(spell_atom(atom)) if self.linked.nested else atom
            return Term(f"{self.prefix}called.{atom.name}", atom.args)

        helpers = [rule.map_atoms(as_helper) for rule in rules]
        whole = {}
        for rule in cutting:  # a cut acts on the later clauses, so their predicate is asked as a whole
            name, arity = self.vocabulary.target if self.linked.nested else rule.head.symbol
            head = Term(name, [Term(f"?v{place}") for place in range(arity)])
            whole[as_helper(head).symbol] = Rule(head, (Literal(as_helper(head)),), rule.position)
        pairs = (pair for pair in zip(rules, helpers, strict=True) if pair[1].head.symbol not in whole)
        own = [Rule(r.head, h.body, r.position) for r, h in pairs if is_target(r.head.symbol)]
        return [*own, *whole.values(), *helpers]

    def computed(self, targets: list[Rule], rules: list[Rule]) -> list[Rule]:
        """The ground GDL rules for some clauses of sub-targets. Refuses them if they have a fault in an example."""
        is_target = self.vocabulary.is_target
        helpers = [rule for rule in rules if not is_target(rule.head.symbol)]
        found, reasons = grounded(targets, helpers, World(self.ranges, self.facts, self.prefix))
        faults.check_examples(found, reasons, self.vocabulary)
        return [
            Rule(unflatten(spell_atom(r.head)), r.body, r.position) if is_target(r.head.symbol) else r
            for r in found
        ]

    def facts(self, symbol: Symbol) -> Iterator[tuple[Sequence[Term], Term | None]]:
        """The arguments of each fact that a flat predicate of the game can have, with its GDL atom if it varies."""
        flat = Term(symbol[0], [Term(f"?v{place}") for place in range(symbol[1])])
        pattern, vocabulary, nested = self.atom(flat), self.vocabulary, self.linked.nested
        if pattern.symbol in self.sets:
            yield from (([term], None) for term in dict.fromkeys(self.sets[pattern.symbol]()))
        elif not self.is_varying(flat):
            statics = _statics({symbol}, vocabulary) if nested else vocabulary.statics.get(symbol, ())
            yield from ((fact.args, None) for fact in statics)
        else:
            inputs = vocabulary.possible(symbol, nested) if self.inputs is None else self.inputs
            for atom in sorted(
                {each for each in inputs if each.symbol == pattern.symbol}, key=attrgetter("key")
            ):
                *leading, last = atom.args
                if symbol != pattern.symbol and last.symbol == pattern.args[-1].symbol:
                    yield [*leading, *last.args], atom
                elif symbol == pattern.symbol and (nested or not last.args):
                    yield atom.args, atom

    def member(self, name: str, term: Term, terms: Callable[[], Iterable[Term]]) -> Term:
        """The atom that says that a term is in a set."""
        atom = Term(self.prefix + name, [term])
        self.sets[atom.symbol] = terms
        return atom

    def ranges(self, head: Term) -> list[Literal]:
        """A sub-target's variables range over the task's atoms."""
        name = f"{head.name}.{len(head.args)}"
        return [
            Literal(self.member(f"{name}.{place + 1}", arg, partial(self.column, head.symbol, place)))
            for place, arg in enumerate(head.args)
            if arg.variables()
        ]

    def column(self, symbol: Symbol, place: int) -> list[Term]:
        if self.linked.nested and symbol == self.vocabulary.target:
            return [unflatten(atom).args[place] for atom in self.vocabulary.task.positives.spellings]
        return self.vocabulary.columns(symbol)[place]

    def universe(self) -> Iterator[Term]:
        """Every ground term of the data, the types and the rules."""
        vocabulary, signature = self.vocabulary, self.vocabulary.signature
        atoms = [*(atom.term for atom in vocabulary.task.statics), *vocabulary.inputs]
        atoms += [a for rule in self.safe for a in rule.atoms()]
        terms = [arg for atom in atoms for arg in atom.args]
        terms += [t for symbol in vocabulary.sub_targets for each in vocabulary.columns(symbol) for t in each]
        terms += [t for name in signature.types for t in vocabulary.type_terms(name, self.linked.nested)]
        if self.linked.nested:
            relations = {*KEYWORDS.items(), *signature.relations}
            whole = (*vocabulary.task.statics, *vocabulary.task.positives.spellings)
            terms += [arg for atom in whole for arg in unflatten(atom, relations).args]
        return (part for term in terms for part in term.walk() if not part.variables())

    def rule(self, rule: Rule) -> Rule:
        """Return a safe flat rule as GDL, with its variables numbered."""
        body = [Literal(self.without_compounds(atom), positive) for atom, positive in rule.body]
        if self.is_bare(rule.head):
            body.append(Literal(self.member("constant", rule.head.args[-1], self.constants)))
        is_target = self.vocabulary.is_target(rule.head.symbol)
        result = Rule(
            unflatten(spell_atom(rule.head)) if is_target else rule.head, tuple(body), rule.position
        )
        variables = dict.fromkeys(each for atom, _ in body for each in atom.variables())
        return result.substitute({each: Term(f"?v{number}") for number, each in enumerate(variables)})

    def without_compounds(self, atom: Term) -> Term:
        """A body's atom as GDL. A flat `does(P, M)` is not about `does_mark`, so M must be a constant."""
        if not self.is_bare(atom):
            return self.atom(atom)
        name, args = f"{self.prefix}bare.{atom.name}", [Term(f"?v{n}") for n in range(len(atom.args))]
        body = Term(atom.name, args), self.member("constant", args[-1], self.constants)
        self.bare[atom.symbol] = Rule(Term(name, args), tuple(map(Literal, body)))
        return Term(name, atom.args)

    def is_bare(self, atom: Term) -> bool:
        """Whether a flat atom, read as GDL, would also match compound facts or moves."""
        if self.linked.nested or not (atom.name in KEYWORDS and self.is_varying(atom) and atom.args):
            return False
        may_be_compound = atom.args[-1].is_variable or bool(atom.args[-1].args)
        return may_be_compound and any(n.startswith(f"{atom.name}_") for n, _ in self.vocabulary.varying)

    def is_varying(self, atom: Term) -> bool:
        return atom.symbol in self.vocabulary.varying and atom.symbol not in self.vocabulary.statics

    def constants(self) -> Iterator[Term]:
        return (term for term in self.universe() if not term.args)

    def atom(self, atom: Term) -> Term:
        """Return a body's flat atom as GDL: a fact or move is nested, and a type becomes a set."""
        vocabulary = self.vocabulary
        if self.is_varying(atom):
            return unflatten(spell_atom(atom))
        if vocabulary.is_given(atom.symbol) or atom.symbol == DISTINCT:
            return atom
        if len(atom.args) == 1 and (name := folding.type_named(atom.name, vocabulary)):
            return self.member(f"type.{name}", atom.args[0], partial(vocabulary.type_terms, name))
        return atom
