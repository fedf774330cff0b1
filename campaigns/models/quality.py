from django.db import models
from django.db.models import Q

# Meta starts everything at high, so any lower rating is a fall unless it came up from the lowest.
FALLEN = Q(quality="RED") | (Q(quality="YELLOW") & ~Q(previous_quality="RED"))


class Rated(models.Model):
    """Something whose quality Meta rates, by how people take its messages."""

    quality = models.CharField(max_length=40, blank=True)
    previous_quality = models.CharField(max_length=40, blank=True, editable=False)

    class Meta:
        abstract = True
