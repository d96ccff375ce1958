"""Growing one clause: greedy dives from the most promising of the steps that earlier dives passed over."""

import heapq
import math
from itertools import count

from iggp.ilp.learners.builtin import shortlists
from iggp.ilp.learners.builtin.clauses import Clause, components, extended, tidy
from iggp.ilp.learners.builtin.problem import Candidate, Problem
from iggp.ilp.learners.builtin.simplifying import simplify
from iggp.ilp.learners.builtin.steps import Effort, Step, propose

_MOST_PRICE = 20.0
_LEAST_GUARDED = 0.25


def find_clauses(start: Candidate, problem: Problem, effort: Effort) -> list[Candidate]:
    """Acceptable clauses that extend `start`, the most valuable first."""
    root = problem.judge(start.clause, start.cover)
    if problem.accepts(root):
        return [simplify(root, problem, effort)]
    tickets, seen, dives = count(), set[tuple[int, int, int]](), 0
    queue, found = [(0.0, next(tickets), root)], dict[Clause, Candidate]()
    while queue and dives < effort.dives + 2 * (not found) and not effort.is_late():
        regret, _, node = heapq.heappop(queue)
        dives += _support(node, found) <= 1
        while (support := _support(node, found)) <= 1 and not effort.is_late():
            children = [
                each for each in _children(node, problem, effort, support) if _key(each[1]) not in seen
            ]
            seen.update(_key(child) for _, child in children)
            if ends := [child for _, child in children if problem.accepts(child)]:
                end = simplify(max(ends, key=lambda each: each.value), problem, effort)
                found[end.clause] = end
            if not children:
                break
            for rank, (score, child) in enumerate(children):
                if rank and not problem.accepts(child):
                    loss = math.log(children[0][0] / score) + 0.05 * rank + 0.03 * node.price
                    heapq.heappush(queue, (regret + loss, next(tickets), child))
            node = children[0][1]
            if problem.accepts(node):
                break
    return sorted(found.values(), key=lambda each: -each.value)


def find_guard(problem: Problem, effort: Effort) -> Candidate:
    """A clause of conditions that all the positives meet, and that many negatives do not."""
    node, support = problem.judge(Clause()), 1.0 - 2 * problem.noise
    while node.positives and not problem.accepts(node) and not effort.is_late():
        children = _children(node, problem, effort, support)
        strong = (child for _, child in children if child.negatives <= (1 - _LEAST_GUARDED) * node.negatives)
        if not (child := next(strong, None)):
            break
        node = child
    return node


def _key(candidate: Candidate) -> tuple[int, int, int]:
    return candidate.positives, candidate.negatives, round(candidate.price)


def _support(node: Candidate, found: dict[Clause, Candidate]) -> float:
    """The share of its positives that a clause must keep to end up better than those found."""
    if node.price > _MOST_PRICE or not node.positives:
        return math.inf
    return max((each.value for each in found.values()), default=0) * (node.price + 2.8) / node.positives


def _children(
    node: Candidate, problem: Problem, effort: Effort, support: float
) -> list[tuple[float, Candidate]]:
    """The proposed steps from a clause, taken and scored on all the cases, the best first."""
    if not node.negatives:
        return []
    cases = node.cover & problem.positives, node.cover & problem.negatives
    scored = []
    for step in propose(effort, node.clause.body, *cases, support):
        child = _take(node, step, problem)
        left = child.negatives / node.negatives
        odds = node.negatives / node.positives
        gain = shortlists.gain(float(child.positives), float(node.positives), odds, left, effort.breadth)
        if gain > 1e-9 and child.positives >= support * node.positives:
            scored.append((shortlists.score(gain, max(child.price - node.price, 0.5)), child))
    return sorted(scored, key=lambda each: -each[0])


def _take(node: Candidate, step: Step, problem: Problem) -> Candidate:
    """The clause after a step. Only the part of the body that the step touches is matched again."""
    cases, (body, exceptions) = problem.cases, node.clause
    parts = components(body + step.literals, cases.arity)
    touched = [literal for part in parts if set(part) & set(step.literals) for literal in part]
    change = Clause(tidy(touched, cases.arity))
    cover = cases.cover(change, node.cover)
    if step.excepted:
        return problem.judge(Clause(body, (*exceptions, change)), node.cover & ~cover)
    return problem.judge(Clause(extended(body, step.literals, cases.arity), exceptions), cover)
