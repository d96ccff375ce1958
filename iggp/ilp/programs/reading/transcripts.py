"""The clauses in what Popper, Aleph and ILASP print, without their banners, statistics and logs.

>>> clauses_of("[theory]\\n[Rule 1] [Pos cover = 3 Neg cover = 0]\\nterminal.\\n[time taken] [0.1]\\n").split()
['terminal.']
"""

import re

_TIME = r"(?:[0-9]{2}:[0-9]{2}:[0-9]{2}|[0-9.]+s) +"  # what Popper's log puts before a line
_POPPER_START = re.compile(rf"[ \t]*(?:{_TIME})?")
_POPPER_SOLUTION = re.compile(rf"(?m)^{_POPPER_START.pattern}\*+ SOLUTION \*+[ \t]*$")
_POPPER_NOTHING = re.compile(rf"(?m)^{_POPPER_START.pattern}NO SOLUTION[ \t]*$")
_POPPER_REMARK = re.compile(rf"\s*(?:{_TIME}|\*{{10}}|[A-Z][a-z][\w .-]*:|NO SOLUTION|TIMEOUT OF)")
_ALEPH_THEORY = re.compile(r"[ \t]*(?:\[theory\]|\[Rule [0-9]+\](?:\s*\[[^\]\n]*\])*)")
_ALEPH_HEADING = re.compile(r"\[[A-Za-z][^\]\n]*\]|A L E P H")
_ILASP_TIME = re.compile(r"(?m)^(?=[ \t]*[A-Z][\w \t-]*:[ \t]*[0-9.e-]+s[ \t]*$)")


def clauses_of(text: str) -> str:
    """Return the text with all that a learner prints around its answer blanked. Clauses keep their places.

    A text that is from none of them comes back as it is.
    """
    if _POPPER_SOLUTION.search(text) or _POPPER_NOTHING.search(text):
        return _popper(text)
    if re.search(rf"(?m)^(?:{_ALEPH_THEORY.pattern})", text):
        return _aleph(text)
    return _ILASP_TIME.sub("% ", text) if "Pre-processing" in text else text  # older versions print no `%`


def _popper(text: str) -> str:
    """Return only the lines of Popper's solution, without their time stamps."""
    lines, in_solution = [], False
    for line in text.split("\n"):
        time = _POPPER_START.match(line) if in_solution else None
        start = time.end() if time else 0
        lines.append("" if _POPPER_REMARK.match(line, start) else " " * start + line[start:])
        in_solution = bool(_POPPER_SOLUTION.match(line)) or (in_solution and not line.startswith("*", start))
    return "\n".join(lines)


def _aleph(text: str) -> str:
    """Aleph heads each part of its output. The other parts hold clauses too, which it has only tried."""
    lines, in_theory, in_clause = [], True, False
    for line in text.split("\n"):
        heading = _ALEPH_THEORY.match(line)
        in_theory = bool(heading) or (in_theory and (in_clause or not _ALEPH_HEADING.match(line.lstrip())))
        start = heading.end() if heading else 0
        lines.append(" " * start + line[start:] if in_theory else "")
        if code := lines[-1].partition("%")[0].rstrip():
            in_clause = not code.endswith(".")
    return "\n".join(lines)
