import random

import pytest

from probmodels.files import source


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, exactly as given, and return the path."""

    def write(content, name="data"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def block_bytes(monkeypatch):
    """Set the size of a block, so that small files cross many boundaries."""
    return lambda size: monkeypatch.setattr(source, "_BLOCK_BYTES", size)


@pytest.fixture
def mutations():
    """Seeded damage: bytes flipped, dropped, repeated or inserted, and files cut short."""
    pieces = [b'"', b",", b"\t", b";", b"\n", b"\r", b" ", b"\0", b"\xff", b">", b"{", b"[", b"#"]

    def mutations(data, count, seed=0):
        rng = random.Random(seed)
        for _ in range(count):
            changed = bytearray(data)
            for _ in range(rng.choice([1, 1, 2, 5])):
                at = rng.randrange(len(changed) + 1)
                span = slice(at, at + rng.choice([1, 1, 3, 20]))
                changed[span] = rng.choice(
                    [
                        bytes(byte ^ 1 << rng.randrange(8) for byte in changed[span]),
                        b"",
                        changed[span] * 2,
                        rng.choice(pieces),
                        rng.choice(pieces) + changed[span],
                    ]
                )
            yield bytes(
                changed[: rng.randrange(len(changed) + 1)] if rng.random() < 0.1 else changed
            )

    return mutations
