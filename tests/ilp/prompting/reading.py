"""Reading a question as a model would, from its text alone, and the answers that only copy its examples."""

import re


def atoms_of(line):
    """The atoms in a line of a table, as tuples of texts."""
    name, _, rows = line.partition(": ")
    return {(name, *re.findall(r"(?:[^,(]|\([^)]*\))+", row)) for row in rows.split()} if rows else {(name,)}


def examples_in(question):
    """The background and the positives of each example."""
    found = []
    for text in re.findall(r"(?m)^Example \d+\n((?:.+\n)+)", question):
        parts = {"": set(), "+ ": set(), "- ": set()}
        for sign, line in re.findall(r"(?m)^([-+] |)(?!\(none\))([^-+\n].*)$", text):
            parts[sign] |= atoms_of(line)
        kept = {("next" + name[4:], *args) for name, *args in parts[""] if name.startswith("true")}
        found.append(
            (parts[""], parts["+ "] | (kept - parts["- "] if "the next atoms" in question else set()))
        )
    return found


def prolog(atom):
    return f"{atom[0]}({', '.join(atom[1:])})" if atom[1:] else atom[0]


def gdl(atom):
    def term(text):
        return re.sub(r"([^(]+)\((.*)\)", lambda match: f"({match[1]} {match[2].replace(',', ' ')})", text)

    (relation, _, functor), args = atom[0].partition("_"), list(map(term, atom[1:]))
    lead = relation in ("does", "legal", "goal", "sees")
    args = [*args[:lead], f"({' '.join([functor, *args[lead:]])})"] if functor else args
    return f"({' '.join([relation, *args])})" if args else relation


def python(atom):
    def value(text):
        if "(" in text:
            return python(re.findall(r"[^(),]+", text))
        return int(text) if re.fullmatch(r"0|[1-9]\d*", text) else text

    return (atom[0], *map(value, atom[1:]))


def listing(entry):
    """An answer with a clause for each positive of each example, or in Python a table of them."""
    examples, language = examples_in(entry["question"]), entry["metadata"]["language"]
    if language == "python":
        return table_of(examples) + "def predict(facts):\n    return TABLE.get(frozenset(facts), [])\n"
    clause, write, comma = (
        ("{} :- {}.\n", prolog, ", ") if language == "prolog" else ("(<= {} {})\n", gdl, " ")
    )
    bodies = [(comma.join(map(write, sorted(given))), sorted(labels)) for given, labels in examples]
    return "".join(clause.format(write(atom), body) for body, labels in bodies for atom in labels)


def table_of(examples):
    rows = (
        f"    frozenset({list(map(python, sorted(a)))}): {list(map(python, sorted(b)))},\n"
        for a, b in examples
    )
    return f"TABLE = {{\n{''.join(rows)}}}\n"


def nearest(entry):
    """An answer in Python that copies the labels of the most similar example."""
    lookup = "def predict(facts):\n    return TABLE[min(TABLE, key=lambda given: len(given ^ facts))]\n"
    return table_of(examples_in(entry["question"])) + lookup


def positives(entry):
    """An answer in Prolog that states every positive as a fact."""
    atoms = {atom for _, labels in examples_in(entry["question"]) for atom in labels}
    return "".join(f"{prolog(atom)}.\n" for atom in sorted(atoms))
