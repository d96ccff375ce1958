"""How well default datasets test the rules. Each part keeps its work under OUT.

python benchmarks/covering.py OUT published   make the 50 published games, and audit them
python benchmarks/covering.py OUT learner     the built-in learner's solved programs on 56 other public games
python benchmarks/covering.py OUT compare     the time that comparing those programs with the true rules takes
python benchmarks/covering.py OUT mutants     wrong versions of those games' rules

The public games are split in two by a hash of their first letters, which keeps variants together. The sampler was
built on the first half, and these parts use the second. Add `development` to use the first, or `uniform` for the
paper's protocol.
"""

import csv
import hashlib
import shutil
import sys
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from common import PAPER_PROTOCOL, reference, timed

import gdl
import iggp
from gdl.language.dependencies import dependents
from gdl.language.rules import COMMON_TARGETS, Literal, Rule
from gdl.search.mutants import Editor, alterations, deletions, learned_part, occurrences
from iggp.ilp.scoring.comparison import compare
from iggp.ilp.scoring.scores import vocabulary_of

GAMES = 56
MOST_ATOMS = 100_000
MOST_GATES = 100_000  # of a game whose mutants are run, each of which has to be ground
PUBLIC = Path(__file__).parents[1] / "docs/results/public-games.csv"
SECONDS = 10
MUTANTS = 10  # of each game, of the kinds that the sampler aims at, and as many of others


def public_games(out, half):
    """Files of the first games of one half, in an order that nobody chose. They have a circuit and few enough atoms."""

    def digest(name):
        return hashlib.sha256(name.encode()).digest()

    def letters(name):
        return "".join(filter(str.isalpha, name.lower()))

    known = [
        letters(name) for name in (*iggp.Dataset(reference() / "published").games, *iggp.suite("builtin"))
    ]
    with PUBLIC.open() as file:
        names = sorted(
            (row["game"] for row in csv.DictReader(file) if row["engine"] == "circuit"), key=digest
        )
    (out / "games").mkdir(parents=True, exist_ok=True)
    paths = []
    for name in names:
        if digest(letters(name)[:5])[0] % 2 == half and not any(each in letters(name) for each in known):
            path = shutil.copyfile(
                reference() / "playouts" / name / "rules.kif", out / "games" / f"{name}.gdl"
            )
            types = iggp.infer_types(gdl.Rulebook(path.read_text(errors="replace")))
            paths += [path] * (max(map(types.count, COMMON_TARGETS)) <= MOST_ATOMS)
        if len(paths) == GAMES:
            break
    return paths


def public_dataset(out, options):
    settings = PAPER_PROTOCOL if "uniform" in options else {}
    return iggp.generate(public_games(out, int("development" not in options)), out / "public", **settings)


def published(out, options):
    data = iggp.Dataset(reference() / "published")
    iggp.generate("connect_four", out / "warm-up", workers=1)  # loads the kernels
    sources = list(map(data.source, data.games))
    dataset, seconds = timed(lambda: iggp.generate(sources, out / "published", workers=1))
    print(f"{seconds:.1f} CPU seconds")
    for game, record in dataset.manifest.items():
        for line in *record.gaps, *(f"{rule['status']} {rule['rule']}" for rule in record.unfired):
            print(f"{game}: {line}")
    print(iggp.audit(dataset.folder).totals)


def learner(out, options):
    """This is the run of `learner.py OUT unseen`."""
    builtin = iggp.learner("builtin", share=True)
    table = iggp.evaluate(
        public_dataset(out, options).folder, builtin, out / "run", iggp.Plan(timeout=SECONDS)
    )
    solved = table[table.solved.eq(True)]
    wrong = solved[solved.verdict == "counterexample"]
    print(f"{len(solved)} of {len(table)} tasks are solved: {dict(Counter(solved.verdict))}")
    print(
        f"{len(wrong) / len(solved):.1%} have a counterexample: {', '.join(wrong.game + ' ' + wrong.target)}"
    )


def compare_times(out, options):
    """Each game is loaded and explored anew, and that time is shared among its programs."""
    dataset, times = public_dataset(out, options), defaultdict(list)
    for name in dataset.games:
        game, loading = timed(dataset.source(name).load)
        for target in COMMON_TARGETS:
            for path in (out / "run/jobs/builtin" / f"{name}_{target}").glob("*/program.pl"):
                test = vocabulary_of(dataset.path(name, target, "test"), None)
                outcome, seconds = timed(lambda: _outcome(iggp.read_program(path), test, game))  # noqa: B023
                print(name, target, outcome, f"{loading + seconds:.2f}", flush=True)
                times[outcome].append(loading + seconds)
                loading = 0
    for outcome, spent in [*times.items(), ("all", [each for part in times.values() for each in part])]:
        print(f"{outcome}: {len(spent)} programs, mean {np.mean(spent):.2f} s, longest {max(spent):.1f} s")


def _outcome(program, test, game):
    try:
        return str(compare([program], test, game).outcome)
    except gdl.LimitError:
        return "not compared"


def other_mutants(rulebook, random):
    """Mutants of kinds that the sampler does not make."""
    editor, rules = Editor(rulebook, random), learned_part(rulebook)
    relations = sorted({relation for rule in rules for relation in rule.relations()})

    def with_literal(rule, change):
        if not rule.body:
            return None
        at = editor.pick(range(len(rule.body)))
        return Rule(rule.head, (*rule.body[:at], change(rule.body[at]), *rule.body[at + 1 :]))

    def negate(rule):
        return with_literal(rule, Literal.negated)

    def other_relation(rule):
        def changed(literal):
            names = [name for name, arity in relations if arity == len(literal.atom.args)] or [
                literal.atom.name
            ]
            return Literal(gdl.Term(editor.pick(names), literal.atom.args), literal.positive)

        return with_literal(rule, changed)

    def fix_variable(rule):
        places = [each for each in occurrences(rule) if each.term.is_variable and editor.constants(each.slot)]
        place = places and editor.pick(places)
        return place and rule.substitute({place.term: editor.pick(editor.constants(place.slot))})

    def free_constant(rule):
        places = [each for each in occurrences(rule) if each.literal and not each.term.is_variable]
        return places and editor.pick(places).replace(rule, gdl.Term("?freed"))

    def two_mistakes(rule):
        first = editor.pick([negate, fix_variable, free_constant])(rule)
        return first and editor.pick([other_relation, fix_variable, free_constant])(first)

    return editor.mutants(rules, [negate, other_relation, fix_variable, free_constant, two_mistakes], MUTANTS)


def mutants(out, options):
    """Run mutants as programs for each target that they may change. The seed is not the sampler's."""
    dataset, random, counts = public_dataset(out, options), np.random.default_rng(1234), defaultdict(Counter)
    with PUBLIC.open() as file:
        gates = {row["game"]: int(row["gates"] or 0) for row in csv.DictReader(file)}
    for name in sorted(name for name in dataset.games if gates[name] <= MOST_GATES):
        game = dataset.source(name).load()
        deleted = deletions(game.rulebook)
        aimed = [deleted[at] for at in random.permutation(len(deleted))[: MUTANTS // 2]]
        aimed += alterations(game.rulebook, MUTANTS // 2, random)
        tests = {target: dataset.read(name, target, "test") for target in COMMON_TARGETS}
        for kind, chosen in ("aimed at", aimed), ("other", other_mutants(game.rulebook, random)):
            for mutant in chosen:
                changed = dependents(game.rules, [mutant.relation])
                for target in (each for each in COMMON_TARGETS if COMMON_TARGETS[each] in changed):
                    result = _try(mutant, tests[target], game)
                    counts[kind][result] += 1
                    if result == "counterexample":
                        train = dataset.read(name, target, "train")
                        counts[kind]["wrong in train"] += not iggp.score(_program(mutant, game), train).solved
                        print(f"{name} {target} misses {mutant}"[:300], flush=True)
    for kind, found in counts.items():
        wrong, solved = (
            found["counterexample"],
            found["counterexample"] + found["proved"] + found["no difference"],
        )
        print(f"{kind}: {dict(found)}")
        print(f"  {wrong / solved:.1%} of those that solve their task have a counterexample")
        print(
            f"  the test splits catch {found['caught'] / (found['caught'] + wrong):.1%} of those that are wrong"
        )


def _program(mutant, game):
    return iggp.parse_program("\n".join(map(str, mutant.apply(game.rules))), language="gdl")


def _try(mutant, test, game):
    try:
        program = _program(mutant, game)
        if not iggp.score(program, test, mistakes=0).solved:
            return "caught"
        return _outcome(program, vocabulary_of(test, None), game)
    except gdl.Error:
        return "not a program"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"published": published, "learner": learner, "compare": compare_times, "mutants": mutants}
    if len(sys.argv) < 3 or sys.argv[2] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[2]](Path(sys.argv[1]), sys.argv[3:])
