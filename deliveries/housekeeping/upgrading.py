"""Acts on what release 1.0 stored and left. It needs the ledger's rules, so it is no migration."""

from deliveries.inbox import number_changes
from optouts.ledger import aliases


def catch_up() -> None:
    aliases.link_short_forms()
    number_changes.finish_stored()
