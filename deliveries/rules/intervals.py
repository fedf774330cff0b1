from math import sqrt

_Z = 1.96


def wilson(part: int, whole: int) -> tuple[float, float]:
    """The 95% interval of a share, which holds up when the part is none or all."""
    rate, pad = part / whole, _Z**2 / whole
    half = sqrt(pad * rate * (1 - rate) + pad**2 / 4)
    return (rate + pad / 2 - half) / (1 + pad), (rate + pad / 2 + half) / (1 + pad)
