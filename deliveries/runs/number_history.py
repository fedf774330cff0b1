"""Keeps a person's consent with them through each change of number."""

from collections.abc import Collection, Iterator

from deliveries.models import Move
from optouts.ledger import aliases, moves


def onward(move: Move) -> list[Move]:
    """This move and the person's later ones, in order. They can reach us in any."""
    path = [move]
    while True:
        last = path[-1]
        later = Move.objects.filter(old__in=aliases.addresses_of(last.new), at__gte=last.at)
        # There and back within one second: the order of arrival is all that tells them apart.
        later = later.exclude(at=last.at, new=last.old, pk__lt=last.pk)
        following = later.exclude(pk__in=[one.pk for one in path]).order_by("at", "pk").first()
        if following is None:
            return path
        path.append(following)


def carry(move: Move) -> str:
    """Bring the consent all the way, and give the address that the person is at now."""
    path = onward(move)
    for step in path:
        moves.carry(step.old, step.new, step.at)
    return aliases.resolve([path[-1].new])[path[-1].new]


def carry_from(addresses: Collection[str]) -> None:
    """Pass on what has just been recorded under addresses that their owners may have left."""
    for move in Move.objects.filter(old__in=addresses).order_by("at", "pk"):
        carry(move)


def leading_to(addresses: Collection[str]) -> Iterator[Move]:
    """The moves by which the person at these addresses came to them."""
    seen: set[int] = set()
    found = list(Move.objects.filter(new__in=addresses))
    while found:
        if (move := found.pop()).pk not in seen:
            seen.add(move.pk)
            yield move
            found += Move.objects.filter(new__in=aliases.addresses_of(move.old), at__lte=move.at)
