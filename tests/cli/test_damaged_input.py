"""Seeded damage to the files whose format the commands must guess."""

import random
from pathlib import Path

import pytest

SAMPLES = [
    b"walk shop read\nread,walk\n",
    b"walk\nshop\n\nshop\nwalk\nwalk\n",
    b"HTTHHT\n",
    b">one x\nACGTNACGTTAC\nggcc\n>two\nAC\n",
    b"day,rain\n1,0.5\n2,NA\n3,12\n4,7\n",
    b"3 1 4 1.5\n",
]
PIECES = [b"", b"\n", b" ", b",", b">", b"\0", b"\xff", b"-", b"1e999", b'"', b"\r", "é".encode()]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_result_or_one_line(cli, sample):
    rng = random.Random(sample)
    cli("hmm", "fit", "--states", 1, "-o", "clean", stdin=sample)
    for _ in range(10):
        start = rng.randrange(len(sample))
        stop = start + rng.choice([0, 1, 3, len(sample)])
        Path("damaged").write_bytes(sample[:start] + rng.choice(PIECES) + sample[stop:])
        for command in "fit --states 1 -o m", "score clean", "decode clean --csv":
            status, out, err = cli.outcome("hmm", *command.split(), "damaged")
            assert status in (0, 1, 2), err
            assert (bool(out), err.count("\n")) == ((False, 1) if status else (True, 0))
