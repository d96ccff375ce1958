"""A 512-bit value for Numba kernels, which LLVM keeps in the widest registers that the processor has.

`load` and `store` move one to and from a row of a wire array. They combine with `&`, `|`, `^` and `~`, and `<<`
and `>>` shift each 64-bit word. `sums` and `minima` read one as 32 unsigned numbers.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

WORDS = 8
LANES = 64 * WORDS
NUMBERS = LANES // 16
"""How many 16-bit numbers a value holds."""

Lanes: TypeAlias = Any
Wires: TypeAlias = NDArray[np.uint64]


def new_wires(count: int, cleared: int | None = None) -> Wires:
    """Return `count` rows of WORDS words, each on a cache line of its own. All are zeros, or only the first
    `cleared`.
    """
    words = np.empty((count + 1) * WORDS, np.uint64)
    skip = -words.ctypes.data // 8 % WORDS
    wires = words[skip : skip + count * WORDS].reshape(count, WORDS)
    wires[:cleared] = 0
    return wires


_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)
_OCTETS = ir.VectorType(ir.IntType(8), 64)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")


@extending.register_model(_LanesType)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


def intrinsic(typer: Callable[..., Any]) -> Any:
    """Return a function for kernels. `typer` gives its signature, and a function that emits its LLVM instructions."""
    return extending.intrinsic(typer)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@intrinsic
def load(_: Any, wires: Any, row: Any) -> Any:
    """Return row `row` of a contiguous wire array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _lanes(wires, row), emit


@intrinsic
def store(_: Any, wires: Any, row: Any, value: Any) -> Any:
    """Write a value to row `row` of a contiguous wire array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.void(wires, row, value), emit


@intrinsic
def store_bits(_: Any, truths: Any, first: Any, word: Any) -> Any:
    """Write the 64 bits of a word to a flat, contiguous array of truth values, from the index `first` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        octets = builder.zext(builder.bitcast(args[2], ir.VectorType(ir.IntType(1), 64)), _OCTETS)
        builder.store(octets, builder.bitcast(builder.gep(data, [args[1]]), _OCTETS.as_pointer()), align=1)

    return types.void(truths, types.intp, types.uint64), emit


@intrinsic
def every(_: Any, bit: Any) -> Any:
    """Return the value that has the same truth value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeated(builder, builder.sext(args[0], _WORD))

    return _lanes(types.boolean), emit


@intrinsic
def every_word(_: Any, word: Any) -> Any:
    """Return the value that has the same 64 bits in every word."""
    return _lanes(types.uint64), lambda context, builder, _, args: _repeated(builder, args[0])


def _repeated(builder: Any, word: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), word, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WORDS)(None))


def _on_numbers(name: str) -> Any:
    """The signature and the code of an LLVM function of two values that are read as 16-bit numbers."""
    numbers = ir.VectorType(ir.IntType(16), NUMBERS)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(numbers, [numbers, numbers])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{NUMBERS}i16")
        operands = [builder.bitcast(arg, numbers) for arg in args]
        return builder.bitcast(builder.call(function, operands), _VECTOR)

    return _lanes(_lanes, _lanes), emit


@intrinsic
def sums(_: Any, left: Any, right: Any) -> Any:
    """Return the sum of each pair of numbers in two values, or the largest number if that is too large."""
    return _on_numbers("uadd.sat")


@intrinsic
def minima(_: Any, left: Any, right: Any) -> Any:
    """Return the smaller of each pair of numbers in two values."""
    return _on_numbers("umin")


@intrinsic
def any_lane(_: Any, value: Any) -> Any:
    """Return whether a value is true in some lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.bitcast(builder.icmp_unsigned("!=", args[0], _VECTOR(None)), ir.IntType(WORDS))
        return builder.icmp_unsigned("!=", flags, flags.type(0))

    return types.boolean(value), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Return the index of the lowest set bit of a word."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.cttz(*args, cgutils.true_bit)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """Return how many bits of a word are set."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(*args)


def _define_operator(function: Any, instruction: str, arity: int) -> None:
    def typer(*args: Any) -> Any:
        return _lanes if args == (_lanes,) * arity else None

    extending.type_callable(function)(
        lambda _: (lambda a: typer(a)) if arity == 1 else (lambda a, b: typer(a, b))
    )
    extending.lower_builtin(function, *[_LanesType] * arity)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args)
    )


for _function, _instruction in {
    operator.and_: "and_",
    operator.iand: "and_",
    operator.or_: "or_",
    operator.ior: "or_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "lshr",
}.items():
    _define_operator(_function, _instruction, 2)
_define_operator(operator.invert, "not_", 1)
