"""Growing one clause, by greedy *dives*. Each starts at the best refinement that earlier dives passed over."""

import heapq
import math
from itertools import count

from iggp.ilp.learners.builtin.coverage.clauses import Clause, components, extended, tidy
from iggp.ilp.learners.builtin.refinement import shortlists
from iggp.ilp.learners.builtin.refinement.proposing import Proposer, Refinement, SearchEffort
from iggp.ilp.learners.builtin.search.problem import Candidate, CoverProblem
from iggp.ilp.learners.builtin.search.simplifying import simplify

_MOST_PRICE = 20.0  # a longer clause is not grown further
_LEAST_GUARDED = 0.25  # the share of the negatives that each condition of a guard must rule out
_EXTRA_DIVES = 2  # while no clause has been found
_RANK_REGRET, _PRICE_REGRET = 0.05, 0.03  # so that dives start at runners-up, and near the root
_GROWN_OVERHEAD = 2.8  # the overhead in a candidate's value, and the least that one more literal adds
_LEAST_STEP_PRICE = 0.5  # a refinement that replaces a literal is not free


def find_clauses(start: Candidate, problem: CoverProblem, effort: SearchEffort) -> list[Candidate]:
    """Return acceptable clauses for a problem that extend `start`, the most valuable first."""
    root = problem.judge(start.clause, start.cover)
    if problem.accepts(root):
        return [simplify(root, problem, effort)]
    tickets, seen, dives = count(), set[tuple[int, int, int]](), 0
    queue, found = [(0.0, next(tickets), root)], dict[Clause, Candidate]()
    while queue and dives < effort.dives + _EXTRA_DIVES * (not found) and not effort.is_late():
        regret, _, node = heapq.heappop(queue)
        dives += _support(node, found) <= 1
        while (support := _support(node, found)) <= 1 and not effort.is_late():
            scored = _children(node, problem, effort, support)
            children = [(score, child) for score, child in scored if _key(child) not in seen]
            seen.update(_key(child) for _, child in children)
            if ends := [child for _, child in children if problem.accepts(child)]:
                end = simplify(max(ends, key=lambda each: each.value), problem, effort)
                found[end.clause] = end
            if not children:
                break
            best_score, best = children[0]
            for rank, (score, child) in enumerate(children):
                if rank and not problem.accepts(child):
                    loss = math.log(best_score / score) + _RANK_REGRET * rank + _PRICE_REGRET * node.price
                    heapq.heappush(queue, (regret + loss, next(tickets), child))
            node = best
            if problem.accepts(node):
                break
    return sorted(found.values(), key=lambda each: -each.value)


def find_guard(problem: CoverProblem, effort: SearchEffort) -> Candidate:
    """Return a clause whose conditions all the problem's positives meet, noise aside, and many negatives do not."""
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
    best = max((each.value for each in found.values()), default=0)
    return best * (node.price + _GROWN_OVERHEAD) / node.positives


def _children(
    node: Candidate, problem: CoverProblem, effort: SearchEffort, support: float
) -> list[tuple[float, Candidate]]:
    """The proposed refinements of a clause, made and scored on all the cases, the best first."""
    if not node.negatives:
        return []
    cases = node.cover & problem.positives, node.cover & problem.negatives
    scored = []
    for step in Proposer(effort, node.clause.body, cases, support).refinements():
        child = _take(node, step, problem)
        left = child.negatives / node.negatives
        odds = node.negatives / node.positives
        gain = shortlists.gain(float(child.positives), float(node.positives), odds, left, effort.breadth)
        if gain > shortlists.LEAST_GAIN and child.positives >= support * node.positives:
            scored.append((shortlists.score(gain, max(child.price - node.price, _LEAST_STEP_PRICE)), child))
    return sorted(scored, key=lambda each: -each[0])


def _take(node: Candidate, step: Refinement, problem: CoverProblem) -> Candidate:
    """The clause after a refinement. Only the part of the body that it touches is matched again."""
    cases, (body, exceptions) = problem.cases, node.clause
    parts = components(body + step.literals, cases.arity)
    touched = [literal for part in parts if set(part) & set(step.literals) for literal in part]
    change = Clause(tidy(touched, cases.arity))
    cover = cases.cover(change, node.cover)
    if step.excepted:
        return problem.judge(Clause(body, (*exceptions, change)), node.cover & ~cover)
    return problem.judge(Clause(extended(body, step.literals, cases.arity), exceptions), cover)
