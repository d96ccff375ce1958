"""Unification as Prolog does it, for clauses that are read before any example is known.

A variable is in one of three states. It is *free*, or it stands for a term, or it *has a value*: a ground term
that is known only once an example is given.

>>> from gdl import term
>>> bindings = Bindings()
>>> bindings.unify(term("(f ?x ?y)"), term("(f a (g ?x))")), bindings.resolve(term("?y"))
(True, '(g a)')
"""

from dataclasses import dataclass, field

from gdl import MAX_DEPTH, LimitError, Literal, Position, Term


@dataclass
class Bindings:
    """What is known of some variables. Terms are never copied into each other until `resolve` is called."""

    position: Position | None = None
    """The clause that errors are reported at."""
    terms: dict[Term, Term] = field(default_factory=dict)
    """The term that each variable stands for."""
    guards: dict[Term, Literal] = field(default_factory=dict)
    """For each variable that has a value, a literal that holds of every value that it can have."""

    def copy(self) -> "Bindings":
        """Return bindings that can change without changing these."""
        return Bindings(self.position, dict(self.terms), dict(self.guards))

    def resolve(self, term: Term) -> Term:
        """Return the term with each variable replaced by what it stands for.

        Raises a `LimitError` if that makes a cyclic or very large term.
        """
        compounds = 0

        def expand(part: Term) -> Term:
            nonlocal compounds
            part = self._follow(part)
            compounds += bool(part.args)
            if compounds > MAX_DEPTH + 1:
                message = f"unification builds a cyclic term, or one of more than {MAX_DEPTH} compound terms"
                raise LimitError(message, self.position)
            return Term(part.name, map(expand, part.args)) if part.args and "?" in part else part

        return expand(term)

    def free(self, term: Term) -> list[Term]:
        """Return the free variables that a term holds once it is resolved."""
        return [each for each in self.resolve(term).variables() if each not in self.guards]

    def unify(self, left: Term, right: Term) -> bool:
        """Make `left` and `right` equal, with no occurs check, and return whether they can be."""
        pairs, seen = [(left, right)], set()
        while pairs:
            one, other = map(self._follow, pairs.pop())
            if one == other or (one, other) in seen:
                continue
            if other.is_variable and (not one.is_variable or other not in self.guards):
                one, other = other, one
            if one.is_variable:
                self.terms[one] = other
                if one in self.guards:
                    self.guards.update(dict.fromkeys(self.free(other), self.guards[one]))
            elif one.symbol == other.symbol:
                seen.add((one, other))
                pairs += zip(one.args, other.args, strict=True)
            else:
                return False
        return True

    def identify(self, left: Term, right: Term) -> bool:
        """Do as `unify` does, but as Prolog's `==`: return false if a free variable would have to change."""
        free = [*self.free(left), *self.free(right)]
        return self.unify(left, right) and not any(v in self.terms or v in self.guards for v in free)

    def _follow(self, term: Term) -> Term:
        path = []
        while term in self.terms:
            path.append(term)
            term = self.terms[term]
        self.terms.update(dict.fromkeys(path, term))
        return term
