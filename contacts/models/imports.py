"""An import and what it keeps while it runs. All of it is in the database, for any worker."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import models

from contacts.models.contacts import Contact
from core import clock
from core.audit import COMMAND_LINE
from core.formatting import stamp

# A running import saves rows every second or so.
SILENCE = timedelta(minutes=2)


class Import(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft", "Not started"
        RUNNING = "running", "Importing"
        FINISHED = "finished", "Finished"
        STOPPED = "stopped", "Stopped"
        UNDOING = "undoing", "Undoing"
        UNDONE = "undone", "Undone"

    # An opt-out list, not a file of contacts. Its `created` counts those whom it blocked.
    is_opt_outs = models.BooleanField(default=False)
    filename = models.CharField("file", max_length=255)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT)
    dry_run = models.BooleanField(default=False)
    # Off for the command, which reads its own file, and once the upload has been deleted.
    has_upload = models.BooleanField(default=False)
    size = models.PositiveBigIntegerField(default=0)
    layout = models.JSONField(default=dict)
    plan = models.JSONField(default=dict)

    # The bookmark. It moves in the same transaction as the rows that it passes.
    next_place = models.TextField(default="0")
    next_row = models.PositiveIntegerField(default=1)
    # Spares other workers the same reading. The bookmark alone keeps the result right.
    leased_until = models.DateTimeField(null=True)
    failures = models.PositiveSmallIntegerField(default=0)
    stop_reason = models.TextField(blank=True)

    created = models.PositiveIntegerField(default=0)
    updated = models.PositiveIntegerField(default=0)
    duplicates = models.PositiveIntegerField(default=0)
    rejected = models.PositiveIntegerField(default=0)
    opted_out = models.PositiveIntegerField(default=0)
    warned = models.PositiveIntegerField(default=0)
    # The rows of an opt-out list that did not say no.
    left_alone = models.PositiveIntegerField(default=0)

    # Whether its `people` were written down, which release 1.0 did not do.
    is_recorded = models.BooleanField(default=False)
    undone_by = models.CharField(max_length=255, blank=True)
    undo_reason = models.TextField(blank=True)
    # The id of the last of its `people` that has been undone.
    undo_place = models.BigIntegerField(default=0)

    created_at = models.DateTimeField("uploaded", default=clock.now)
    changed_at = models.DateTimeField(default=clock.now)
    # When the file's own rows were deleted. Only the counts are left after that.
    pruned_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ["view", "add"]

    def __str__(self) -> str:
        # The audit log keeps this text, and a file may be named after a person.
        return f"Import of the file given on {stamp(self.created_at)}"

    @property
    def rows(self) -> int:
        return self.created + self.updated + self.duplicates + self.rejected + self.left_alone

    @property
    def actor(self) -> str:
        return self.user.get_username() if self.user else COMMAND_LINE

    @property
    def is_at_work(self) -> bool:
        return self.state in (self.State.RUNNING, self.State.UNDOING) and not self.stop_reason

    @property
    def total_rows(self) -> int:
        return int(self.layout.get("rows", 0))

    @property
    def is_ready(self) -> bool:
        return self.state == self.State.DRAFT and self.has_upload

    @property
    def is_stalled(self) -> bool:
        """No worker is running, or the command that ran it was killed and could not say so."""
        return self.is_at_work and self.changed_at < clock.now() - SILENCE


class UploadPiece(models.Model):
    job = models.ForeignKey(Import, models.CASCADE, related_name="pieces", db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="piece_once")]

    def __str__(self) -> str:
        return f"Piece {self.number}"


class SeenPhone(models.Model):
    """A phone that an import has met, to tell a duplicate without holding them all in memory."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="seen", db_index=False)
    number = models.BigIntegerField()
    # A row said no, so that no later row of the same file can say yes.
    declined = models.BooleanField(default=False)
    declined_updates = models.BooleanField(default=False)
    # They are already counted among the import's opted-out people.
    opted_out = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        # Not the job first: PostgreSQL expects no rows of a new job, and would scan them all.
        constraints = [models.UniqueConstraint(fields=["number", "job"], name="seen_once")]


class ImportedPerson(models.Model):
    """What an import did to one person. `contacts.imports.records` writes it."""

    class Fate(models.TextChoices):
        REMOVED = "removed"
        RESTORED = "restored"
        KEPT = "kept"

    job = models.ForeignKey(Import, models.CASCADE, related_name="people", db_index=False)
    address = models.CharField(max_length=255)
    contact = models.ForeignKey(Contact, models.SET_NULL, "+", null=True)
    # What it gave them (a contact, tags, ledger events), and what of its row they had already.
    added = models.TextField(blank=True)
    repeated = models.TextField(blank=True)
    changes = models.JSONField(null=True)
    checksum = models.CharField(max_length=16, blank=True)
    # What the undo did.
    fate = models.CharField(max_length=8, choices=Fate, blank=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["address", "job"], name="imported_once")]
        # The import's page, and its undo.
        indexes = [models.Index(fields=["job", "id"], name="imported_by_job")]


class RowProblem(models.Model):
    """A row that was rejected, or that was imported with a warning."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="problems", db_index=False)
    is_rejected = models.BooleanField()
    is_left_alone = models.BooleanField(default=False)
    row = models.PositiveIntegerField()
    reason = models.TextField()
    cells = models.JSONField(default=list)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["job", "is_rejected", "row"], name="problem_once")
        ]

    def __str__(self) -> str:
        return f"Row {self.row}"
