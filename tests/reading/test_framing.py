"""The search for headers misses none, which the slower way around it would hide."""

import random
from itertools import accumulate

import pytest

from tb_epochs_plugin.reading import framing
from tests.reading.writing import record


@pytest.mark.parametrize("shift", [1, 2])
def test_records_of_16_bit_lengths_are_found_without_stepping(shift, monkeypatch):
    rng = random.Random(shift)
    lengths = [shift, *range(1, 1100), 0x1000, 0xFF00, 0xFFFF, 5]
    parts = [record(rng.choice((bytes, rng.randbytes))(length)) for length in lengths]
    monkeypatch.setattr(framing, "claimed_length", None)

    records = framing.split(b"".join(parts))

    assert records.lengths.tolist() == lengths
    assert (records.starts + records.lengths + 4).tolist() == list(accumulate(map(len, parts)))
    assert records.damaged == []


def test_headers_of_any_length_are_found_up_to_the_last_byte():
    parts = [record(bytes(length)) for length in (1, 256, 65_536, 1 << 24, 7)]
    *starts, end = accumulate(map(len, parts), initial=0)
    found = framing.find_headers(b"".join(parts)[: starts[-1] + 12])
    assert [column.tolist() for column in found] == [starts, [*starts[1:], end]]
