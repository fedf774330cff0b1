from hashlib import blake2b


def in_holdout(seed: object, contact_id: int, percent: float) -> bool:
    """A draw that depends on nothing else, so the preview and the launch pick the same people."""
    if not percent:
        return False
    draw = blake2b(f"{seed}:{contact_id}".encode(), digest_size=8).digest()
    return int.from_bytes(draw) / 2**64 * 100 < percent
