from django.db import models


class Submission(models.Model):
    """A form that was sent, and its answer, which only the same request can decrypt."""

    key = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(db_index=True)
    answer = models.TextField(blank=True)  # Blank until the first request has finished.

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key
