"""From the names that a Prolog or ASP program writes to the names of a game.

A game has only names, while these languages also have numbers, and several ways to write one thing. A spelling is
refused wherever its language and the game would disagree about which terms are the same.
"""

import re
from collections.abc import Callable

from gdl import DISTINCT, RulesError
from iggp.ilp.programs import names

WRITTEN_DISTINCT = "iggp_distinct"
"""What a predicate written `distinct` is called, since some games give it as facts."""

_ASP_INTEGERS = range(-(2**31), 2**31)
_NUMERAL = re.compile(r"-?[0-9]")
_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_SHORT_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,9}")
_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+")

_PROTECTED = frozenset(
    r"""!/0 ->/2 </2 =../2 =/2 =:=/2 =</2 ==/2 =\=/2 >/2 >=/2 @</2 @=</2 @>/2 @>=/2 \+/1 \=/2 \==/2 :-/1 :-/2 -->/2
    :/2 abolish/1 acyclic_term/1 arg/3 asserta/1 assertz/1 at_end_of_stream/0 at_end_of_stream/1 atom/1
    atom_chars/2 atom_codes/2 atom_concat/3 atom_length/2 atomic/1 bagof/3 call/1 call/2 call/3 call/4 call/5
    call/6 call/7 call/8 callable/1 catch/3 char_code/2 char_conversion/2 clause/2 close/1 close/2 compare/3
    compound/1 copy_term/2 current_char_conversion/2 current_input/1 current_op/3 current_output/1
    current_predicate/1 current_prolog_flag/2 discontiguous/1 dynamic/1 fail/0 false/0 findall/3 float/1
    flush_output/0 flush_output/1 functor/3 get_byte/1 get_byte/2 get_char/1 get_char/2 get_code/1 get_code/2
    ground/1 halt/0 halt/1 initialization/1 integer/1 is/2 keysort/2 length/2 message_queue_create/2
    message_queue_destroy/1 message_queue_property/2 multifile/1 mutex_create/2 mutex_destroy/1 mutex_lock/1
    mutex_property/2 mutex_trylock/1 mutex_unlock/1 nl/0 nl/1 nonvar/1 number/1 number_chars/2 number_codes/2
    numbervars/3 once/1 op/3 open/3 open/4 peek_byte/1 peek_byte/2 peek_char/1 peek_char/2 peek_code/1
    peek_code/2 phrase/2 phrase/3 predicate_property/2 put_byte/1 put_byte/2 put_char/1 put_char/2 put_code/1
    put_code/2 read/1 read/2 read_term/2 read_term/3 repeat/0 retract/1 retractall/1 set_input/1 set_output/1
    set_prolog_flag/2 set_stream_position/2 setof/3 sort/2 stream_property/2 sub_atom/5 subsumes_term/2
    term_variables/2 thread_create/3 thread_detach/1 thread_get_message/1 thread_get_message/2
    thread_get_message/3 thread_peek_message/1 thread_peek_message/2 thread_property/2 thread_self/1
    thread_send_message/2 thread_signal/2 throw/1 true/0 unify_with_occurs_check/2 var/1 with_mutex/2 write/1
    write/2 write_canonical/1 write_canonical/2 write_term/2 write_term/3 writeq/1 writeq/2
    not/1 rational/1 string/1 goal_expansion/2 goal_expansion/4 term_expansion/2 term_expansion/4
    """.split()  # noqa: SIM905
)


def is_protected(name: str, arity: int) -> bool:
    """Return whether SWI-Prolog would reject a clause for this predicate, or give it a meaning of its own."""
    return f"{name}/{arity}" in _PROTECTED


class Spellings:
    """The names of one program in `language`. `error` makes the error for a message."""

    def __init__(self, language: str, error: Callable[[str], RulesError]) -> None:
        self._language, self._error = language, error
        self._by_name: dict[tuple[str, int, bool], tuple[tuple[str, bool], str]] = {}
        self._by_identity: dict[tuple[tuple[str, bool], int, bool], tuple[str, str]] = {}

    def name(self, written: str, arity: int, is_predicate: bool) -> str:
        """Return the game's name for a predicate, functor or constant of the program.

        Args:
            written: The name as the program has it, with any quotes.
            arity: How many arguments it has there.
            is_predicate: Whether it names a predicate, and not a term.

        Raises:
            RulesError: If no game has such a name, or if it would be confused with another of the program.
        """
        is_number = bool(_NUMERAL.match(written))
        if is_number:
            self._check_number(written, arity > 0 or is_predicate)
        name = self._name(written, is_predicate)
        if not names.EXAMPLE_ID.fullmatch(name):  # an export has both the id `e1` and the constant `gdl_e1`
            identity = _unquoted(written), is_number
            same_name = self._by_name.setdefault((name, arity, is_predicate), (identity, written))
            same_term = self._by_identity.setdefault((identity, arity, is_predicate), (name, written))
            for (found, other), wanted in ((same_name, identity), (same_term, name)):
                if found != wanted:
                    raise self._error(f"cannot tell whether {written} is {other}: spell each name one way")
        return name

    def _name(self, written: str, is_predicate: bool) -> str:
        name = _unquoted(written)
        if name == written:
            restored = names.restore(name)
            exported = names.escape(restored) if is_predicate else names.constant(restored)
            if re.sub(r"^gdl[0-9]+_", "gdl_", name) == exported:  # the digits keep arities apart
                name = restored
        elif names.is_plain(name) and _NUMERAL.match(name):
            raise self._error(f"cannot evaluate {written}: a quoted numeral is not the number {name}")
        is_name = re.fullmatch(r"[^\s(),;?][^\s(),;]*", name) and name.isprintable()
        if not is_name or written.startswith("#"):
            raise self._error(f"{written!r} cannot be a name in a game")
        return WRITTEN_DISTINCT if is_predicate and name == DISTINCT[0] else name

    def _check_number(self, written: str, is_applied: bool) -> None:
        if is_applied:
            raise self._error(f"cannot evaluate the number {written} as a predicate or a functor")
        if self._language == "asp":
            is_usual = _SHORT_INTEGER.fullmatch(written) and int(written) in _ASP_INTEGERS
        elif _FRACTION.fullmatch(written):
            is_usual = repr(float(written)) == written
        else:
            is_usual = _INTEGER.fullmatch(written) is not None
        if not is_usual:
            advice = f"write the number in its usual form, or {names.escape(written)} for the name"
            raise self._error(f"cannot evaluate the numeral {written}: {advice}")


def _unquoted(written: str) -> str:
    return re.sub(r"\\(.)|'(')", r"\1\2", written[1:-1]) if written.startswith("'") else written
