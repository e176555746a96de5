"""A damaged value is never shown, and reading goes on at the next good record."""

import random
import tracemalloc

import pytest

from tb_epochs_plugin.reading import event_file
from tb_epochs_plugin.reading.limits import MAX_RECORD_BYTES
from tb_epochs_plugin.reading.logdir import Reader
from tests.reading.writing import (
    NAME,
    append,
    header,
    image,
    load,
    loss_steps,
    losses,
    plain,
    write,
)

BEFORE, AFTER = range(1, 31), range(32, 61)
INNER = b"".join(losses(range(900, 905)))


def around(directory, middle):
    """Return the steps and notices of a file with `middle` between good records."""
    write(directory, *losses(BEFORE), middle, *losses(AFTER))
    snapshot = load(directory)
    return loss_steps(snapshot.files[0]), snapshot.notices


def flipped(data, at, bits=0x10):
    return data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :]


@pytest.mark.parametrize("victim", [*losses([31]), image(31, INNER)], ids=["scalar", "nesting"])
def test_any_flipped_byte_costs_exactly_its_record(tmp_path, victim):
    offset = len(b"".join(losses(BEFORE)))
    notice = f"{NAME} is damaged: skipped {len(victim)} bytes, the first at offset {offset:,}."
    for at in range(len(victim)):
        assert around(tmp_path, flipped(victim, at)) == ([*BEFORE, *AFTER], (notice,))


@pytest.mark.parametrize("at", [0, 2, 5, 9])
def test_records_deep_inside_a_large_payload_stay_hidden_after_a_flip(tmp_path, at):
    steps, _ = around(tmp_path, flipped(image(31, INNER + bytes(3 << 20) + INNER), at))
    assert steps == [*BEFORE, *AFTER]


@pytest.mark.parametrize(("zeros", "rest"), [(12, b"x" * 99), (30, b"")])
def test_records_inside_a_payload_stay_hidden_when_its_header_is_wiped(tmp_path, zeros, rest):
    steps, _ = around(tmp_path, bytes(zeros) + image(31, INNER + rest)[zeros:])
    assert steps == [*BEFORE, *AFTER]


def test_a_header_without_a_record_hides_nothing_after_damage(tmp_path):
    steps, _ = around(tmp_path, bytes(40) + header(10**6) + header(25))
    assert steps == [*BEFORE, *AFTER]


def test_a_large_record_right_after_damage_is_read_as_one(tmp_path):
    steps, _ = around(tmp_path, bytes(40) + image(31, INNER + bytes(100_000)))
    assert steps == [*BEFORE, *AFTER]


@pytest.mark.parametrize("seed", range(40))
def test_runs_of_zeros_cost_only_the_records_that_they_touch(tmp_path, seed, set_chunk_bytes):
    rng = random.Random(seed)
    set_chunk_bytes(rng.choice((100, 3000, 1 << 20)))
    parts = losses(range(1, 400))
    data = bytearray(b"".join(parts))
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data))
        end = min(len(data), at + rng.choice((9, 50, 512, 2000)))
        data[at:end] = bytes(end - at)
    write(tmp_path, data)

    snapshot = load(tmp_path)

    assert loss_steps(snapshot.files[0]) == [n for n, part in enumerate(parts, 1) if part in data]
    assert len(snapshot.notices) == 1


@pytest.mark.parametrize("length", [MAX_RECORD_BYTES + 1, 5 << 30, 2**64 - 1])
def test_a_length_that_claims_gigabytes_allocates_nothing(tmp_path, length):
    tracemalloc.start()
    try:
        steps, notices = around(tmp_path, header(length))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert steps == [*BEFORE, *AFTER]
    assert "is damaged: skipped 12 bytes" in notices[0]
    assert peak < 5 << 20


def test_a_record_over_the_limit_is_stepped_over(tmp_path, monkeypatch, set_chunk_bytes):
    monkeypatch.setattr(event_file, "MAX_RECORD_BYTES", 1 << 20)
    set_chunk_bytes(1000)
    steps, notices = around(tmp_path, image(31, INNER + bytes(1 << 20)))
    assert steps == [*BEFORE, *AFTER]
    assert notices == (f"{NAME} has records over 1 MiB: skipped 1.",)


def test_a_file_is_given_up_after_too_much_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(event_file, "MAX_DAMAGED_HEADERS", 3)
    write(tmp_path, *(part + bytes(20) for part in losses(range(1, 10))))
    snapshot = load(tmp_path)
    assert loss_steps(snapshot.files[0]) == [1, 2, 3, 4]
    assert f"{NAME} is damaged in over 3 places: the rest was skipped." in snapshot.notices


def test_a_file_of_nothing_but_headers_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(event_file, "MAX_DAMAGED_HEADERS", 20)
    write(tmp_path, b"x", header(1 << 20) * 200_000)
    assert f"{NAME} is damaged in over 20 places: the rest was skipped." in load(tmp_path).notices


def test_a_half_written_record_is_silent_and_read_once_it_is_whole(tmp_path):
    path = write(tmp_path, *losses([1]))
    reader = Reader({"": str(tmp_path)})
    first = reader.refresh()
    [second] = losses([2])
    for byte in second[:-1]:
        append(path, bytes([byte]))
        assert reader.refresh() is first
    append(path, second[-1:])
    assert (loss_steps(reader.refresh().files[0]), reader.refresh().notices) == ([1, 2], ())


def torn_image(step, size, kept):
    return image(step, random.Random(step).randbytes(size))[:kept]


@pytest.mark.parametrize("chunk_bytes", [100, 1 << 20])
@pytest.mark.parametrize("size", [*range(300, 345), 5000, 3 << 20])
def test_what_is_appended_after_a_torn_record_is_read(tmp_path, size, chunk_bytes, set_chunk_bytes):
    """The file may end before or after the end that the record claims, at any place in a record."""
    set_chunk_bytes(chunk_bytes)
    offset = len(b"".join(losses(BEFORE)))
    notice = f"{NAME} is damaged: skipped 150 bytes, the first at offset {offset:,}."
    assert around(tmp_path, torn_image(31, size, 150)) == ([*BEFORE, *AFTER], (notice,))


def test_a_record_that_is_torn_at_any_byte_costs_only_itself(tmp_path):
    for kept in range(1, 100):
        assert around(tmp_path, torn_image(31, 5000, kept))[0] == [*BEFORE, *AFTER]


def test_older_records_in_a_half_written_payload_stay_hidden(tmp_path):
    whole = image(1000, INNER)
    for kept in range(len(whole)):
        write(tmp_path, *losses([1]), whole[:kept])
        snapshot = load(tmp_path)
        assert (loss_steps(snapshot.files[0]), snapshot.notices) == ([1], ())


def test_a_file_that_grows_past_torn_records_equals_a_fresh_load(tmp_path):
    parts = [*losses([1]), torn_image(2, 200, 70), *losses([3]), torn_image(4, 30, 20)]
    path, reader = write(tmp_path), Reader({"": str(tmp_path)})
    for byte in b"".join([*parts, *losses(range(5, 10))]):
        append(path, bytes([byte]))
        followed = reader.refresh()
    assert plain(followed) == plain(load(tmp_path))
    assert loss_steps(followed.files[0]) == [1, 3, *range(5, 10)]


def test_a_hole_at_the_end_is_read_once_it_is_filled(tmp_path):
    data = b"".join(losses(range(1, 10)))
    path = write(tmp_path, data[:100], bytes(100))
    reader = Reader({"": str(tmp_path)})
    assert len(reader.refresh().notices) == 1
    path.write_bytes(data)
    assert (loss_steps(reader.refresh().files[0]), reader.refresh().notices) == (
        [*range(1, 10)],
        (),
    )


def test_a_damaged_file_that_grows_byte_by_byte_equals_a_fresh_load(tmp_path):
    wiped = bytes(12) + image(3, b"".join(losses([900])))[12:]
    data = b"".join([*losses([1]), wiped, *losses([4]), bytes(20), *losses([5, 6])])
    path, reader = write(tmp_path), Reader({"": str(tmp_path)})
    for byte in data:
        append(path, bytes([byte]))
        assert plain(reader.refresh()) == plain(load(tmp_path))
    assert loss_steps(reader.snapshot().files[0]) == [1, 4, 5, 6]


@pytest.mark.parametrize(
    "content", [b"hello", b"not an event file\n" * 99, bytes(3 << 20)], ids=len
)
def test_a_foreign_file_is_named_and_the_others_still_show(tmp_path, content):
    write(tmp_path, content, name="about-tfevents.txt")
    write(tmp_path, *losses([1]))
    snapshot = load(tmp_path)
    assert [file.name for file in snapshot.files] == [NAME]
    [notice] = snapshot.notices
    assert notice.startswith("about-tfevents.txt was skipped: it holds no intact record")
