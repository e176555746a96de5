"""The table for a paper."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.studies import write
from tests.test_cli import run

AWKWARD = ["a|b *c* <i>", "[x](y) _z_ `w` &amp;", "50% $x^2$ #1 {~}\\", "label_smoothing--1"]


@pytest.fixture
def ablation(tmp_path):
    for variant, level in (("base_line", 0.5), ("wide", 0.75)):
        for seed in range(3):
            own = [level + seed / 100]
            write(tmp_path / variant / f"seed{seed}", val_acc=own, test_acc=[1.25 - own[0]])
    return tmp_path


def printed(capsys, logdir, kind, *flags):
    return run(capsys, "best", logdir, "--format", kind, *flags)[1]


def cells(markdown):
    """Return the table's text as a reader sees it, with `!` before what is not plain."""
    rows = []
    for token in MarkdownIt().enable("table").parse(markdown):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            is_plain = all(child.type == "text" for child in token.children)
            rows[-1].append("!" * (not is_plain) + "".join(c.content for c in token.children))
    return rows


def test_markdown_has_means_intervals_and_the_best_of_each_column_in_bold(ablation, capsys):
    text = printed(capsys, ablation, "markdown", "--show", "test/acc", "--baseline", "base_line")
    # Welch's margin is t(4) = 2.776 times 0.01 * sqrt(2 / 3).
    assert cells(text) == [
        ["Training", "n", "val acc", "test acc", "Δ [95% interval]"],
        ["wide", "3", "!0.760 ± 0.010", "0.490 ± 0.010", "-0.250 [-0.273, -0.227]"],
        ["base_line", "3", "0.510 ± 0.010", "!0.740 ± 0.010", "baseline"],
    ]


def test_latex_has_the_same_with_booktabs(ablation, capsys):
    lines = printed(capsys, ablation, "latex", "--group-seeds").splitlines()
    assert lines[1:] == [
        r"\begin{tabular}{lrrr}",
        r"\toprule",
        r"Training & n & val acc & test acc \\",
        r"\midrule",
        r"wide & 3 & \textbf{0.760 $\pm$ 0.010} & 0.490 $\pm$ 0.010 \\",
        r"base\_line & 3 & 0.510 $\pm$ 0.010 & \textbf{0.740 $\pm$ 0.010} \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_users_text_stays_text(tmp_path, capsys):
    for loss, name in enumerate(AWKWARD):
        write(tmp_path / name, val_loss=[9, loss])
    assert [row[0] for row in cells(printed(capsys, tmp_path, "markdown"))[1:]] == AWKWARD
    rows = printed(capsys, tmp_path, "latex").splitlines()[5:-2]
    assert [re.split(r" & ", row)[0] for row in rows] == [
        r"a\textbar{}b {*}c{*} \textless{}i\textgreater{}",
        r"{[}x](y) \_z\_ \textasciigrave{}w\textasciigrave{} \&amp;",
        r"50\% \$x\textasciicircum{}2\$ \#1 \{\textasciitilde{}\}\textbackslash{}",
        r"label\_smoothing-{}-1",
    ]


@pytest.mark.parametrize(
    ("mean", "deviation", "text"),
    [
        (0.93681, 0.00123, "0.9368 ± 0.0012"),
        (93.681, 1.23, "93.7 ± 1.2"),
        (12345.6, 123, "12,346 ± 123"),
        (1.23456e-6, 1.23e-8, "1.235e-6 ± 1.2e-8"),
        (0.5, 0, "0.50000 ± 0"),
    ],
)
def test_digits_follow_the_deviation(mean, deviation, text, tmp_path, capsys):
    for seed in range(3):
        write(tmp_path / f"exp-seed{seed}", val_loss=[mean + (seed - 1) * deviation])
    assert cells(printed(capsys, tmp_path, "markdown", "--group-seeds"))[1] == ["exp", "3", text]
