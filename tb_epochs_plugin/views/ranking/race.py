"""Who reaches the target first, and by how much."""

from __future__ import annotations

from collections.abc import Sequence

from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.views.ranking.rows import Row
from tb_epochs_plugin.views.text import digits

_LEVEL = 1.005  # a smaller ratio is a tie


def arrivals(rows: Sequence[Row], axis: Axis) -> list[Row]:
    """Return the rows that reach the target on `axis`, the first first. Of a tie, the quicker.

    One that diverged afterwards comes last.
    """
    placed = (row for row in rows if row.reached_at(axis) is not None)
    return sorted(
        placed,
        key=lambda row: (not row.is_healthy, row.reached_at(axis), row.reached_at("time") or 0),
    )


def last_of(order: Sequence[Row], axis: Axis) -> Row:
    return max(order, key=lambda row: row.reached_at(axis) or 0)


def sooner(row: Row, last: Row, axis: Axis) -> str:
    """Return how many times sooner than `last` it arrives, or nothing where they tie."""
    own, latest = row.reached_at(axis) or 0, last.reached_at(axis) or 0
    if not latest or latest < _LEVEL * own:
        return ""
    if not own:
        return "from the start"
    rough = any(axis in one.reached.estimated for one in (row, last) if one.reached)
    ratio = f"{latest / own:.{2 if latest / own < 1.095 else 1}f}"
    return f"{digits.ESTIMATE * rough}{ratio}\N{MULTIPLICATION SIGN} sooner"
