"""Tables as LaTeX, for the packages booktabs and longtable.

>>> escape("a_b: 5 ± 1%")
'a\\\\_b: 5 $\\\\pm$ 1\\\\%'
"""

from iggp.report.summary import TextTable
from iggp.runtime.csv_files import printable

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {"±": r"$\pm$", "†": r"\dag{}", "✓": r"$\surd$"}
)


def escape(text: str) -> str:
    """Return `text` in a form that LaTeX prints as it stands."""
    return printable(text).translate(_ESCAPES)


def table(contents: TextTable, *, environment: str = "tabular") -> str:
    """Return a LaTeX `environment` with `contents`, whose first column is names and whose others are figures."""
    header, rows = contents
    first, *rest = (" & ".join(map(escape, row)) + r" \\" for row in (header, *rows))
    rule = r"\midrule\endhead" if environment == "longtable" else r"\midrule"
    start = rf"\begin{{{environment}}}{{l{'r' * (len(header) - 1)}}}"
    return "\n".join([start, r"\toprule", first, rule, *rest, r"\bottomrule", rf"\end{{{environment}}}", ""])
