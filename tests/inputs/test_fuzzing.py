"""Damage to each kind of input. `FORESHOCK_TEST_SEEDS=2000` runs it long."""

import os
from random import Random

import pytest

from foreshock._cache import Cache
from foreshock.errors import ForeshockError
from support.fuzzing import SAMPLES, OutOfTime, copied, damaged, read, sample_names, scan_of, swallowed, within

SEEDS = int(os.environ.get("FORESHOCK_TEST_SEEDS", 5))
SCANNED = [name for name in sample_names() if not name.startswith(("contracts/", "project/"))]
SPOILT = {
    "zeros": lambda content: b"\0" * len(content),
    "noise": lambda content: Random(0).randbytes(400),
    "an error page": lambda content: b"<html><body>502 Bad Gateway</body></html>\n",
    "left in LFS": lambda content: b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n",
    "in conflict": lambda content: b"<<<<<<< HEAD\n" + content + b"=======\n>>>>>>> other\n",
    "with a hole": lambda content: content[: len(content) // 2] + b"\0" * 40 + content[len(content) // 2 + 40 :],
}


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("name", sample_names())
def test_damage_is_read_or_refused_on_purpose_and_in_time(name, tmp_path):
    path = copied(name, tmp_path)
    text = path.read_text("utf-8")
    assert not isinstance(read(path), ForeshockError)
    for seed in range(SEEDS):
        path.write_text(damaged(text, Random(f"{name} {seed}"), repeats=500 * (seed % 5 == 4)), "utf-8")
        try:
            with swallowed() as faults, within(seconds=10):
                read(path)
        except OutOfTime:
            pytest.fail(f"Seed {seed} ran away. It is still in {path}.")
        if faults:
            raise AssertionError(f"Seed {seed} met a catch-all. It is still in {path}.") from faults[0]


@pytest.mark.parametrize("name", SCANNED)
def test_a_spoilt_file_still_counts_or_is_named(name, tmp_path):
    path, content = copied(name, tmp_path), (SAMPLES / name).read_bytes()

    def reads(found):
        return {(node.id, node.parents) for node in found.consumers}

    for how, spoil in SPOILT.items():
        path.write_bytes(content)
        before = scan_of(path.parent, cache := Cache())
        assert reads(before)
        assert before.notes == []
        path.write_bytes(spoil(content))
        after = scan_of(path.parent, cache)
        assert reads(before) <= reads(after) or any(path.name in note for note in after.notes), how
