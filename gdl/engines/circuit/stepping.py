"""A single step of a game in one kernel call, which also makes the tuples of facts and moves that it returns.

A state's *code* is bytes with a bit for each fact. A *request* is a code, followed by one word for each move.
The ports fall into *groups*, each of which starts on a word: the next facts, the percepts, `terminal`, the
propnet's `others`, and each role's legal moves.
"""

from functools import partial
from itertools import chain, pairwise
from typing import Any, cast

import numpy as np
from numba import typeof
from numpy.typing import NDArray

from gdl.engines.circuit import objects
from gdl.engines.circuit.lanes import lowest_bit
from gdl.engines.circuit.netlist import FALSE, FIRST_INPUT
from gdl.engines.circuit.propagation import BITS, Network, Words, network, propagate, set_input, signed
from gdl.engines.circuit.propnet import Propnet
from gdl.ground.program import ABSENT, components
from gdl.jit import inner
from gdl.language.terms import Term

EVALUATE, ANY_MOVES, LEGAL_MOVES, PERCEIVE = range(4)
"""What `advance` is to do: stay in the state, make any moves, make a legal joint move, or list the percepts."""

_FACTS, _PERCEPTS, _TERMINAL, _OTHERS, _LEGAL = range(5)
_WORD = BITS // 8  # bytes
_PARTS = len(Network._fields)
_GROUPS, _INPUTS, _LOADED, _RAISED, _LISTED, _SETTINGS = range(
    _PARTS, _PARTS + 6
)  # the other parts of the memory
_EARLY_NODES, _STATE_READS_MOVES = range(2)  # the settings


class Stepper:
    """Takes single steps on a propnet. Its kernel gets all that it needs in two arrays, since each one slows a call."""

    def __init__(self, propnet: Propnet) -> None:
        given, ((terminal, *legal), others, after) = propnet.ground_atoms
        bodies, facts, roles = propnet.program.bodies, len(propnet.facts), len(propnet.roles)
        atoms = [
            after[:facts],
            after[facts:],
            [terminal],
            others,
            *(legal[a:b] for a, b in pairwise(propnet.role_starts)),
        ]
        terms = [propnet.facts, propnet.percepts, [None], propnet.others, *propnet.actions]
        groups = np.cumsum([0, *(-(-len(group) // BITS) for group in atoms)])
        ports = np.concatenate(
            [BITS * first + np.arange(len(each)) for first, each in zip(groups, atoms, strict=False)]
        )
        port_atoms, inputs = np.full((2, BITS * groups[-1]), ABSENT, np.int32)
        port_atoms[ports] = list(chain(*atoms))
        move_ports, is_early = (
            ports[len(ports) - len(legal) :],
            np.arange(len(inputs)) >= BITS * groups[_TERMINAL],
        )
        inputs[move_ports] = propnet.first_move + np.arange(len(legal))
        net, stop = network(bodies, np.array(given, np.int32), port_atoms, is_early)
        early = components(bodies, port_atoms[is_early & (port_atoms != ABSENT)]).atoms
        room = np.zeros(groups[1]), np.zeros(roles), np.zeros(len(inputs) + roles)
        parts = [*net, groups, inputs, *room, np.array([stop, np.isin(given[facts:], early).any()])]
        memory = np.concatenate(
            [np.cumsum([len(parts) + 1, *map(len, parts)]), *parts], dtype=np.uint32, casting="unsafe"
        )
        addresses = np.zeros(len(inputs) + roles, np.intp)
        addresses[[*ports, *range(-roles, 0)]] = list(map(id, chain(*terms, propnet.roles)))
        kinds = tuple(map(typeof, (memory, addresses, b"", EVALUATE)))
        self.advance = partial(cast(Any, _advance).compile(kinds), memory, addresses)
        """The kernel `_advance` as a function of a request and a mode, with no test of their types to slow it."""
        words = iter(move_ports.astype(np.uint32).view("V4").tolist())
        self.moves: dict[Any, dict[Any, bytes]] = {
            role: dict(zip(moves, words, strict=False))
            for role, moves in zip(propnet.roles, propnet.actions, strict=True)
        }
        """The word that stands in a request for each move of each role."""
        self._propnet, self._size = propnet, int(groups[1]) * _WORD

    def code(self, facts: tuple[Term, ...]) -> bytes | None:
        """Return the code of the state that holds some facts, or None if one of them has no wire."""
        code = bytearray(self._size)
        for place in map(self._propnet.columns.get, facts):
            if place is None:
                return None
            code[place >> 3] |= 1 << (place & 7)
        return bytes(code)


@inner
def _advance(memory: Words, addresses: NDArray[np.intp], request: bytes, mode: int) -> Any:
    """Do what `mode` says with a request.

    Args:
        memory: The bounds of some parts, and then the parts: the arrays of a `Network`, and a few more.
        addresses: The address of each port's term, and then of each role. The propnet keeps them alive.
        request: A state's code, and some moves.
        mode: What to do.

    Returns:
        None if the moves must be a legal joint move, and are not. Otherwise the facts of the state reached, the fields
        of its `Evaluation`, and its code. If the mode is `PERCEIVE`, the percepts stand in place of the facts.
    """

    def part(index: int) -> Words:
        return memory[memory[index] : memory[index + 1]]

    net = Network(part(0), part(1), part(2), part(3), part(4), part(5))
    groups, inputs, loaded = part(_GROUPS), part(_INPUTS), part(_LOADED)
    raised, listed, settings = part(_RAISED), part(_LISTED), part(_SETTINGS)
    for word in range(len(request) // _WORD):
        listed[word] = 0
        for octet in range(_WORD):
            listed[word] |= request[_WORD * word + octet] << 8 * octet
    moves = listed[len(loaded) : len(request) // _WORD]
    for phase in range(
        1 if mode == EVALUATE else 2 if mode == PERCEIVE else 3
    ):  # so `propagate` is compiled once
        if phase == 1:
            if mode == LEGAL_MOVES and not _are_legal(net, moves, len(raised)):
                return None
            _raise(net, inputs, raised, moves)
        else:
            if settings[_STATE_READS_MOVES]:  # which are false while it is evaluated; otherwise they can stay
                _raise(net, inputs, raised, moves[:0])
            for word in range(len(loaded)):
                _load(net, loaded, word, net.ports[word] if phase else listed[word])
        propagate(net, len(net.nodes) if phase == 1 else signed(settings[_EARLY_NODES]))

    was_collecting, legal = objects.pause_collector(), objects.new_dict()
    for role in range(len(raised)):
        options = _terms(net.ports, groups, _LEGAL + role, addresses, listed)
        objects.set_entry(legal, addresses[role - len(raised)], options)
        objects.release(options)
    bits, group = (net.ports, _PERCEPTS) if mode == PERCEIVE else (loaded, _FACTS)
    facts = objects.returned(_terms(bits, groups, group, addresses, listed))
    others = objects.returned(_terms(net.ports, groups, _OTHERS, addresses, listed))
    code = objects.returned(objects.new_bytes(loaded.ctypes.data, loaded.itemsize * len(loaded)))
    is_terminal = net.ports[groups[_TERMINAL]] != 0
    if was_collecting:
        objects.resume_collector()
    return facts, (objects.returned(legal), is_terminal, others), code


@inner
def _load(net: Network, loaded: Words, word: int, bits: int) -> None:
    """Set the inputs of the facts of one word. `loaded` has the bits that they had."""
    changed, loaded[word] = np.uint64(loaded[word] ^ bits), bits
    while changed:
        bit = lowest_bit(changed)
        set_input(net, FIRST_INPUT + BITS * word + bit, bits >> bit & 1 != 0)
        changed &= changed - np.uint64(1)


@inner
def _are_legal(net: Network, moves: Words, roles: int) -> bool:
    """Whether there is a move for each role, and the port of each is true."""
    legal = 0
    for port in moves:
        legal += net.ports[port // BITS] >> port % BITS & 1
    return legal == roles


@inner
def _raise(net: Network, inputs: Words, raised: Words, moves: Words) -> None:
    """Make the inputs of some moves true, in place of those that were `raised` before. `FALSE` stands for none."""
    for node in raised:
        set_input(net, signed(node), False)
    for place in range(len(raised)):
        raised[place] = inputs[moves[place]] if place < len(moves) else FALSE
        set_input(net, signed(raised[place]), place < len(moves))


@inner
def _terms(bits: Words, groups: Words, group: int, addresses: NDArray[np.intp], listed: Words) -> Any:
    """A new tuple of the terms of a group whose bits are set. `listed` is room for their ports."""
    count = 0
    for word in range(groups[group], groups[group + 1]):
        left = np.uint64(bits[word])
        while left:
            listed[count] = BITS * word + lowest_bit(left)
            left, count = left & (left - np.uint64(1)), count + 1
    return objects.new_tuple(addresses, listed[:count])
