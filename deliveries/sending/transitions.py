"""The one place where a delivery's outcome is written."""

from collections.abc import Collection

from core.bulk import update_rows
from deliveries.models import Delivery


def save_outcomes(deliveries: Collection[Delivery], *other_fields: str) -> None:
    """Save each one's position. The caller's transaction holds their contacts' locks."""
    update_rows(deliveries, ["outcome", "reason", "due_at", *other_fields])
