"""The values of expressions, as SWI-Prolog and clingo compute them.

>>> evaluate(("/", 7, 2)), evaluate(("//", -7, 2)), evaluate(("mod", -7, 2))
(3.5, -3, 1)
>>> list(instances((";\\\\", (";..", -7, -6), 2), lambda steps: None))
[-1, 0]
"""

import math
import operator
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from iggp.ilp.programs.computing.values import Fault, Value, number_of, shown

MAX_NUMBER = 2**53
"""The greatest size of a result in Prolog. Up to here, integers and fractions compare exactly."""
MAX_ASP_NUMBER = 2**31 - 1
"""The same in ASP, beyond which clingo wraps round."""

_MAX_SHIFT = 64  # and the greatest exponent


def _quotient(left: int, right: int) -> int:
    """Division that rounds towards zero."""
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


def _remainder(left: int, right: int) -> int:
    return left - right * _quotient(left, right)


def _divided(left: float, right: float) -> float:
    return left // right if type(left) is type(right) is int and not left % right else left / right


def _rounded(number: float) -> int:
    """The nearest integer, where a half goes away from zero."""
    return math.trunc(number) + math.trunc(2 * math.fmod(number, 1))


def _small(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def checked(left: float, right: float) -> Any:
        if type(right) is not int or not 0 <= right <= _MAX_SHIFT:
            raise Fault(f"an exponent or a shift must be an integer from 0 to {_MAX_SHIFT}")
        return function(left, right)

    return checked


def _extreme(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def checked(left: float, right: float) -> Any:
        if left == right and type(left) is not type(right):
            raise Fault(f"which of {left} and {right} is the {function.__name__} is not defined")
        return function(left, right)

    return checked


_SHARED: dict[tuple[str, int], Callable[..., Any]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("**", 2): _small(operator.pow),
    ("-", 1): operator.neg,
    ("abs", 1): abs,
}
_OF_INTEGERS: dict[tuple[str, int], Callable[..., Any]] = {
    ("//", 2): _quotient,
    ("rem", 2): _remainder,
    ("div", 2): operator.floordiv,
    ("mod", 2): operator.mod,
    ("gcd", 2): math.gcd,
    ("<<", 2): _small(operator.lshift),
    (">>", 2): _small(operator.rshift),
    ("/\\", 2): operator.and_,
    ("\\/", 2): operator.or_,
    ("xor", 2): operator.xor,
}
_PROLOG: dict[tuple[str, int], Callable[..., Any]] = {
    **_SHARED,
    **_OF_INTEGERS,
    ("+", 1): operator.pos,
    ("/", 2): _divided,
    ("^", 2): _small(operator.pow),
    ("min", 2): _extreme(min),
    ("max", 2): _extreme(max),
    ("sign", 1): lambda number: type(number)((number > 0) - (number < 0)) or number,
    ("sqrt", 1): math.sqrt,
    ("float", 1): float,
    ("integer", 1): _rounded,
    ("round", 1): _rounded,
    ("truncate", 1): math.trunc,
    ("floor", 1): math.floor,
    ("ceiling", 1): math.ceil,
}
_ASP = {**_SHARED, ("/", 2): _quotient, ("\\", 2): _remainder}


def evaluate(value: Value) -> int | float:
    """Return the number for a resolved Prolog expression, or raise a `Fault` if it has none."""
    if type(value) is not tuple:
        if (number := number_of(value)) is None:
            raise Fault(f"arithmetic needs a number, not {shown(value)}")
        if abs(number) > MAX_NUMBER:
            raise Fault(f"a number passes the limit of {MAX_NUMBER:,}")
        return number
    symbol = value[0].lower(), len(value) - 1  # a game that has `Max` has respelled it
    if symbol not in _PROLOG:
        raise Fault(f"{symbol[0]}/{symbol[1]} is not a supported arithmetic function")
    args = list(map(evaluate, value[1:]))
    if symbol in _OF_INTEGERS and float in map(type, args):
        raise Fault(f"{symbol[0]} needs integers")
    try:
        result: int | float = _PROLOG[symbol](*args)
    except (ArithmeticError, ValueError):
        raise Fault(f"{symbol[0]} has no value there, as for a division by zero") from None
    if abs(result) > MAX_NUMBER:
        raise Fault(f"a number passes the limit of {MAX_NUMBER:,}")
    return result


def computed(value: Value) -> Value:
    """Return the value that `is` gives for a resolved expression."""
    return number if type(number := evaluate(value)) is int else repr(number)


def instances(value: Value, spend: Callable[[int], None]) -> Iterator[Value]:
    """Yield what a ground ASP term stands for: several values for an interval or a pool, and none if it is undefined.

    `spend` is told of the work.
    """
    if type(value) is not tuple:
        yield value
        return
    choices = [list(instances(arg, spend)) for arg in value[1:]]
    if value[0] == ";pool":
        yield from (each for choice in choices for each in choice)
        return
    spend(math.prod(map(len, choices)))
    for args in product(*choices):
        if not value[0].startswith(";"):
            yield value[0], *args
        elif any(type(arg) is not int for arg in args):
            if value[0] == ";-" and len(args) == 1:
                raise Fault("the negation of a name is not supported")
        elif value[0] == ";..":
            spend(max(args[1] - args[0], 0))
            yield from range(args[0], args[1] + 1)
        elif args[-1] or value[0] not in (";/", ";\\"):
            if abs(result := _ASP[value[0][1:], len(args)](*args)) > MAX_ASP_NUMBER:
                raise Fault(f"a number passes clingo's limit of {MAX_ASP_NUMBER:,}")
            yield result
