"""How well prompts tell a game's rules from their mutants, and what grading costs.

    python benchmarks/prompts.py DATASET [TOKENIZER...]

DATASET holds fresh games, of which those of levels 1 to 3 are taken.
Each mutant is graded as an answer in GDL, so nothing rests on the table that chose the examples, and the altered
rules are drawn with another seed. A tokenizer is named as on the Hugging Face Hub, and needs `tokenizers` 1.
"""

import sys
from collections import Counter, defaultdict
from functools import partial
from statistics import median, quantiles

import numpy as np
from common import timed

import gdl
import iggp
from iggp.dataset.atoms import KEYWORDS, spell
from iggp.ilp.prompting.key import AnswerKey
from iggp.ilp.prompting.notation import written

MUTANTS = 6  # of each kind, for each task
SLOW_ONE_IN = 11  # tasks that also get the slow answers: Python, and lists of the examples
SEED = 987
NEVER = gdl.Literal(gdl.term("(distinct 0 0)"))


def in_order(rule):
    """The body, with each test just after the literals that bind its variables."""
    tests, bound = [each for each in rule.body if not each.binds], set()
    for literal in [None, *(each for each in rule.body if each.binds)]:
        if literal:
            yield literal
            bound.update(literal.atom.variables())
        yield from (ready := [each for each in tests if bound.issuperset(each.atom.variables())])
        tests = [each for each in tests if each not in ready]


def as_gdl(rules):
    return "```gdl\n" + "".join(f"{rule}\n" for rule in rules) + "```"


def as_prolog(rules):
    def text(literal):
        atom = literal.atom
        if atom.symbol == gdl.DISTINCT:
            return (" \\= " if literal.positive else " = ").join(map(spell, atom.args))
        return ("" if literal.positive else "\\+ ") + spell(atom)

    clauses = (f"{spell(rule.head)} :- {', '.join(map(text, in_order(rule))) or 'true'}.\n" for rule in rules)
    return "```prolog\n" + "".join(clauses).replace("?", "V") + "```"


def as_python(rules, target):
    """Nested loops over sets of tuples, relation by relation, and to a fixed point where there is recursion."""

    def flat(atom):
        return iggp.flatten(atom).term if atom.symbol in KEYWORDS else atom

    def value(term):
        return (
            term.name.replace("?", "v_")
            if term.is_variable
            else term.name
            if term.name.isdigit()
            else repr(str(term))
        )

    def row(terms):
        return f"({''.join(f'{value(term)}, ' for term in terms)})"

    def loops(rule, depth):
        bound = set()
        for literal in in_order(rule):
            atom = flat(literal.atom)
            if atom.symbol == gdl.DISTINCT:
                lines = [f"if {(' != ' if literal.positive else ' == ').join(map(value, atom.args))}:"]
            elif bound.issuperset(atom.variables()):
                lines = [f"if {row(atom.args)} {'in' if literal.positive else 'not in'} db[{atom.symbol}]:"]
            else:
                names, tests = [], []
                for arg in atom.args:
                    is_new = arg.is_variable and arg not in bound
                    names.append(value(arg) if is_new else f"x{depth}_{len(names)}")
                    tests += [] if is_new else [f"{names[-1]} == {value(arg)}"]
                    bound.add(arg)
                lines = [f"for {', '.join(names)}, in list(db[{atom.symbol}]):"]
                lines += [f"if {' and '.join(tests)}:"] * bool(tests)
            for line in lines:
                yield " " * depth + line
                depth += 1
        yield " " * depth + f"db[{flat(rule.head).symbol}].add({row(flat(rule.head).args)})"

    reads = {
        rule.head.symbol: {r.head.symbol for r in gdl.needed(rules, [rule.head.symbol])} for rule in rules
    }
    lines = ["from collections import defaultdict", "GIVEN = defaultdict(set)", "for f in STATICS:"]
    lines += [" GIVEN[f[0], len(f) - 1].add(f[1:])", "def predict(facts):", " db = defaultdict(set)"]
    lines += [" db.update(GIVEN)", " for f in facts:", "  db[f[0], len(f) - 1].add(f[1:])"]
    for group in sorted({tuple(sorted(each)) for each in reads.values()}, key=lambda each: (len(each), each)):
        own = [rule for rule in rules if reads[rule.head.symbol] == set(group)]
        heads = sorted({rule.head.symbol for rule in own})
        is_recursive = any(symbol in heads for rule in own for symbol in rule.relations())
        if is_recursive:
            lines += [" size = -1", f" while size < (size := sum(len(db[s]) for s in {heads})):"]
        lines += [line for rule in own for line in loops(rule, 1 + is_recursive)]
    heads = sorted({flat(rule.head).symbol for rule in rules if rule.head.symbol == target})
    return "\n".join(["```python", *lines, f" return [(s[0], *r) for s in {heads} for r in db[s]]", "```"])


def listing(entry):
    key = AnswerKey.unpacked(entry["metadata"]["key"])
    clauses = []
    for given, positives in key.examples[: key.shown]:
        body = ", ".join(written(key.facts[fact], "prolog") for fact in given) or "true"
        clauses += [f"{written(key.atoms[atom], 'prolog')} :- {body}." for atom in positives]
    return "\n".join(["```prolog", *clauses, "```"])


def main(folder, *tokenizers):
    dataset = iggp.Dataset(folder)
    entries, seconds = timed(lambda: iggp.prompts(dataset, selection=iggp.Selection(games="fresh_[123]_*")))
    print(f"{len(entries)} prompts in {seconds:.1f} CPU s, with a median of", end=" ")
    print(f"{median(entry['metadata']['examples'] for entry in entries)} examples")
    for name in tokenizers:
        from tokenizers import Tokenizer

        encode = Tokenizer.from_pretrained(name).compile().encode
        shares = [len(encode(entry["question"]).ids) / entry["metadata"]["tokens"] for entry in entries]
        print(f"{name}: from {min(shares):.2f} to {max(shares):.2f} of the estimate")

    costs, rewards, fates = defaultdict(list), defaultdict(list), defaultdict(Counter)
    random = np.random.default_rng(SEED)

    def graded(kind, reply, entry):
        grade, seconds = timed(partial(iggp.grade, reply, entry))
        costs[kind].append(seconds)
        rewards[kind].append(grade.reward)
        return grade

    for number, entry in enumerate(entries):
        is_sampled = number % SLOW_ONE_IN == 0
        book, target = (
            dataset.source(entry["metadata"]["game"]).rulebook(),
            gdl.TARGETS[entry["metadata"]["target"]],
        )
        given = book.static.difference([target])

        def learned(rules, target=target, given=given):
            return [rule for rule in gdl.needed(rules, [target]) if rule.head.symbol not in given]

        rules = learned(book.rules)
        graded("first of a task", as_gdl(rules), entry)
        graded("right, GDL", as_gdl(rules), entry)
        graded("right, Prolog", as_prolog(rules), entry)
        in_python = {"metadata": entry["metadata"] | {"language": "python"}}
        if is_sampled:
            graded("listing, Prolog", listing(entry), entry)
            graded("right, Python", as_python(rules, target), in_python)
        kinds = {
            "deletions": gdl.search.deletions(book),
            "alterations": gdl.search.alterations(book, 600, random),
        }
        wrong = []
        for kind, mutants in kinds.items():
            own = [mutant for mutant in mutants if mutant.removed[0] in rules]
            for place in random.permutation(len(own))[:MUTANTS]:
                old = own[place].removed[0]  # it stays, never firing, so its head is still defined
                mutated = learned([*own[place].apply(book.rules), gdl.Rule(old.head, (*old.body, NEVER))])
                grade = graded("mutant, GDL", as_gdl(mutated), entry)
                is_shown, is_refused = (
                    words in grade.feedback for words in ("wrong on example", "not be evaluated")
                )
                fate = (
                    "equal"
                    if grade.verified
                    else "refused"
                    if is_refused
                    else "ruled out"
                    if is_shown
                    else "standing"
                )
                fates[kind][fate] += 1
                wrong += [mutated] * (fate in ("ruled out", "standing"))
        for mutated in wrong[-1:]:
            graded("wrong, Prolog", as_prolog(mutated), entry)
            if is_sampled:
                graded("wrong, Python", as_python(mutated, target), in_python)

    for kind, fate in fates.items():
        print(
            f"{kind}: {fate['ruled out'] / (fate['ruled out'] + fate['standing']):.1%} ruled out, {dict(fate)}"
        )
    print(
        f"{'answer':16} {'count':>6} {'median s':>9} {'90% s':>7} {'verified':>9} {'mean':>6} {'most if wrong':>14}"
    )
    for kind, seconds in costs.items():
        earned = rewards[kind]
        times = f"{median(seconds):9.3f} {quantiles(seconds, n=10)[-1]:7.3f}"
        most = max((reward for reward in earned if reward < 1), default=0)
        print(f"{kind:16} {len(seconds):6} {times} {earned.count(1):9} {np.mean(earned):6.3f} {most:14.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
