"""The ranking as a table for a paper, in Markdown or LaTeX. Users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Literal

from tabulate import tabulate

from tb_epochs_plugin.views.ranking.columns import Cell, in_order, table_of
from tb_epochs_plugin.views.ranking.ranking import Ranking
from tb_epochs_plugin.views.text.printable import printable

Format = Literal["markdown", "latex"]

# An underscore inside a word is no markup, and neither is a bracket that opens no link.
_MARKUP = re.compile(r"[\\`*<>|~$&]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[])|\[(?=.*\][(\[])")
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[*"},  # after a row's end, either would be an option
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "Δ": r"$\Delta$",
        "≈": r"$\approx$",
        "·": r"$\cdot$",
        "→": r"$\to$",
        "…": r"\ldots{}",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
    }
)


def paper_table(ranking: Ranking, kind: Format, names: Mapping[str, str]) -> str:
    """Return the settings, the scores and their differences. `names` renames rows."""
    escaped, bold = (_markdown, "**{}**") if kind == "markdown" else (_latex, "\\textbf{{{}}}")
    rows = in_order(ranking)
    table = [(column, cells) for column, cells in table_of(ranking, rows) if column.in_paper]
    titles = [
        ranking.question.ranked.title if column.id == "best" else column.title
        for column, _ in table
    ]
    body = []
    for at, row in enumerate(rows):
        name = names.get(row.name, row.name) + " (diverged)" * (not row.is_healthy)
        body.append([escaped(name), *(_text(cells[at], escaped, bold) for _, cells in table)])
    head = list(map(escaped, ["Training", *titles]))
    if kind == "markdown":
        align = ["left"] + ["right"] * len(table)
        return tabulate(body, head, "pipe", disable_numparse=True, colalign=align * bool(body))
    first, *lines = (" & ".join(cells) + r" \\" for cells in (head, *body))
    opening = rf"\begin{{tabular}}{{l{'r' * len(table)}}}"
    parts = [r"% Needs \usepackage{booktabs}", opening, r"\toprule", first, r"\midrule", *lines]
    return "\n".join([*parts, r"\bottomrule", r"\end{tabular}"])


def _text(cell: Cell | None, escaped: Callable[[str], str], bold: str) -> str:
    if cell is None:
        return ""
    return bold.format(escaped(cell.text)) if cell.is_best else escaped(cell.text)


def _markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    text = re.sub(r"-(?=-)", "-{}", printable(text).translate(_LATEX))  # else a dash
    text = re.sub(r"(?<=. )\{\[\}", "[", text)
    return re.sub(r"(?<![^\s\[])-(?=[0-9])", "$-$", text)
