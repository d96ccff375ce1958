"""The dynamics of a game with hidden information, over the agent's information states.

An *information state* stands for histories of the agent's own moves and percepts. Two histories share one only if
they give exactly the same belief, and the same observation to an `Observer`. The first makes the table an MDP, with
the values of the game. The second makes a policy over observations play in the table as it does in an environment.
"""

import numpy as np
from scipy import sparse

from iggp.mdp.building.beliefs import Beliefs, Budget
from iggp.mdp.building.dynamics import Dynamics, list_moves
from iggp.mdp.building.opponents import Opposition
from iggp.mdp.table import Labels
from iggp.play.observations import Observer
from iggp.runtime.arrays import Bytes, Floats, Ints

_BATCH_BITS = 2**24  # how many features are unpacked at once
_BYTES_A_STATE, _BYTES_AN_OUTCOME = 200, 40


class InformationDynamics(Dynamics):
    """The steps of play between information states, which are numbered breadth first.

    Args:
        opposition: The game.
        beliefs: The agent's beliefs in it.
        budget: What limits the information states.
    """

    def __init__(self, opposition: Opposition, beliefs: Beliefs, budget: Budget) -> None:
        graph, joint = opposition.graph, opposition.joint
        self._graph, self._joint, role = graph, joint, graph.roles[joint.agent]
        self._observer, self._moves = Observer(graph.game, role, 1), graph.game.reasoner.numbering.moves[role]
        self._move_numbers = np.array([self._moves[move] for move in graph.actions[joint.agent]], np.int32)
        examples = beliefs.states.indices[beliefs.states.indptr[:-1]].astype(np.int32)
        held, self._memories, self._steps = self._explore(beliefs, examples, budget)
        self.held = held
        """The number of each information state's belief."""
        self._examples = examples[held]  # one state of each, which has its legal moves
        counts = joint.counts[self._examples, joint.agent]
        self._first_rows = counts.cumsum() - counts
        super().__init__(graph, joint, np.arange(len(held), dtype=np.int32), self._examples)

    def labels(self, states: Ints, width: int) -> Labels:
        """Return the observer's features in some information states, and their moves repeated to `width`."""
        moves = self._move_numbers[list_moves(self._joint, self._graph.moves, self._examples[states], width)]
        return Labels(self._observer.features, self._memories[states], self._moves.terms, moves)

    def _moves_from(self, states: Ints) -> sparse.csr_array:
        return self._steps[_ranges(self._first_rows[states], self.legal_counts[states])]

    def _explore(
        self, beliefs: Beliefs, examples: Ints, budget: Budget
    ) -> tuple[Ints, Bytes, sparse.csr_array]:
        """Find the information states, given a state of the graph for each belief.

        Returns each one's belief and its packed observation, and a matrix of steps like that of `beliefs`.
        """
        graph, joint, observer, steps = self._graph, self._joint, self._observer, beliefs.steps
        counts, widths = joint.counts[examples, joint.agent], np.diff(steps.indptr)
        first_rows, features = counts.cumsum() - counts, len(observer.features)
        percepts = len(graph.game.reasoner.numbering.percepts.get(graph.roles[joint.agent], ()))
        record = np.dtype([("belief", np.int32), ("memory", np.uint8, (-(-features // 8),))])
        most_outcomes = np.diff(steps.indptr[np.append(0, counts.cumsum())]).max()
        size = 1 + _BATCH_BITS // (features * int(most_outcomes))

        queue, done, targets = [bytes(record.itemsize)], 0, []
        numbers = {queue[0]: 0}
        while done < len(queue):
            batch, known = np.frombuffer(b"".join(queue[done : done + size]), record), len(queue)
            done += len(batch)
            batch = batch[counts[batch["belief"]] > 0]
            held = batch["belief"]
            legal = list_moves(joint, graph.moves, examples[held], int(counts[held].max(initial=0)))
            sources, columns = np.nonzero(np.arange(legal.shape[1]) < counts[held, None])
            rows = first_rows[held[sources]] + columns
            sources, moves = sources.repeat(widths[rows]), legal[sources, columns].repeat(widths[rows])
            entries = _ranges(steps.indptr[rows], widths[rows])

            observer.memory = np.unpackbits(batch["memory"][sources], axis=1, count=features).view(np.bool_)
            seen = np.unpackbits(beliefs.percepts[entries], axis=1, count=percepts).view(np.bool_)
            has_chosen = counts[held[sources]] > 1
            observer.remember(np.ones_like(has_chosen), has_chosen, self._move_numbers[moves], seen)
            after = np.zeros(len(entries), record)
            after["belief"], after["memory"] = steps.indices[entries], np.packbits(observer.memory, axis=1)
            after["memory"][counts[after["belief"]] == 0] = 0  # nothing is observed once the game is over

            keys = after.view(f"V{record.itemsize}").tolist()
            for key in keys:
                if numbers.setdefault(key, len(queue)) == len(queue):
                    queue.append(key)
            targets.append(np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys)))
            new = (len(queue) - known) * (_BYTES_A_STATE + record.itemsize)
            budget.spend(new + _BYTES_AN_OUTCOME * len(keys), done, len(queue))

        found = np.frombuffer(b"".join(queue), record)
        rows = _ranges(first_rows[found["belief"]], counts[found["belief"]])
        chances: Floats = steps.data[_ranges(steps.indptr[rows], widths[rows])]
        parts = chances, np.concatenate(targets), np.append(0, widths[rows].cumsum())
        return found["belief"], found["memory"], sparse.csr_array(parts, (len(rows), len(found)))


def _ranges(firsts: Ints, counts: Ints) -> Ints:
    """The numbers from each of `firsts` on, as many as `counts` says, one range after another."""
    return np.asarray(np.repeat(firsts - (counts.cumsum() - counts), counts) + np.arange(counts.sum()))
