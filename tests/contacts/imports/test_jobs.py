import io
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from contacts import erasure, upsert
from contacts.imports import chunks, jobs, prune, run_next_chunk, uploads
from contacts.models import Contact, Import, RowProblem, SeenPhone, UploadPiece
from core.jobs import LEASE, MOST_FAILURES
from core.refusals import Refusal
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    monkeypatch.setattr(chunks, "ROWS", 10)
    monkeypatch.setattr(uploads, "PIECE", 101)


def uploaded(people=25, encoding="utf-16"):
    rows = "".join(f'+9190001{n:05},"Léo\r\n{n}"\r\n' for n in range(people))
    content = f"phone,name\r\n123,Bad\r\n{rows}+919000100000,\r\n".encode(encoding)
    return uploads.receive(io.BytesIO(content), "people.csv", UserFactory())


def started(**options):
    job = uploaded(**options)
    jobs.start(job, job.user)
    return job


def finish(job):
    while run_next_chunk():
        pass
    job.refresh_from_db()
    return job.state, job.created, job.updated, job.duplicates, job.rejected


def test_workers_finish_an_import_and_then_delete_its_upload():
    job = uploaded()
    assert job.pieces.count() > 10
    assert not run_next_chunk()
    jobs.start(job, job.user)
    assert finish(job) == ("finished", 25, 0, 1, 1)
    assert Contact.objects.get(phone="+919000100024").name == "Léo\n24"
    assert not job.has_upload
    assert not any(model.objects.exists() for model in (UploadPiece, SeenPhone))


def test_a_step_reads_only_from_its_bookmark_on():
    job = started()
    run_next_chunk()
    job.refresh_from_db()
    assert job.pieces.filter(number__lt=4).delete()[0] == 4
    assert finish(job) == ("finished", 25, 0, 1, 1)


def test_two_workers_on_the_same_rows_count_them_once():
    job = Import.objects.get(pk=started().pk)
    for _ in range(2):
        with uploads.open_table(job) as table:
            assert chunks.advance(job, table).rows == 10
    assert finish(job) == ("finished", 25, 0, 1, 1)


def test_a_worker_that_dies_midway_is_taken_over_when_its_lease_ends(monkeypatch, time_machine):
    def die(*args):
        raise SystemExit

    job = started()
    with monkeypatch.context() as patch:
        patch.setattr(chunks, "_save_problems", die)
        with pytest.raises(SystemExit):
            run_next_chunk()
    assert not Contact.objects.exists()
    assert not run_next_chunk()
    time_machine.move_to(timezone.now() + LEASE * 2)
    assert finish(job) == ("finished", 25, 0, 1, 1)


def test_an_import_that_keeps_failing_stops_and_can_be_carried_on(monkeypatch, time_machine):
    job = started()
    with monkeypatch.context() as patch:
        patch.setattr(upsert, "save", lambda *args, **options: 1 / 0)
        for _ in range(MOST_FAILURES):
            assert run_next_chunk()
            time_machine.move_to(timezone.now() + LEASE * 2)
    assert finish(job) == ("stopped", 0, 0, 0, 0)
    assert "could not be saved" in job.stop_reason
    jobs.start(job, job.user)
    assert finish(job) == ("finished", 25, 0, 1, 1)


def test_an_import_that_keeps_killing_its_worker_stops_too(monkeypatch, time_machine):
    job = started()
    with monkeypatch.context() as patch:
        patch.setattr(upsert, "save", lambda *args, **options: sys.exit())
        for _ in range(MOST_FAILURES):
            with pytest.raises(SystemExit):
                run_next_chunk()
            time_machine.move_to(timezone.now() + LEASE * 2)
        assert finish(job) == ("stopped", 0, 0, 0, 0)
    jobs.start(job, job.user)
    assert finish(job) == ("finished", 25, 0, 1, 1)


def test_a_step_that_works_clears_the_count_of_failures():
    job = started(people=75)
    Import.objects.update(failures=MOST_FAILURES - 1)
    assert finish(job) == ("finished", 75, 0, 1, 1)


def test_imports_take_turns():
    first, second = started(), started()
    run_next_chunk()
    run_next_chunk()
    assert [Import.objects.get(pk=job.pk).rows for job in (first, second)] == [10, 10]


def test_nothing_of_a_file_is_kept_for_seven_days():
    draft, running = uploaded(), started()
    run_next_chunk()
    prune(timezone.now() + timedelta(days=5))
    assert draft.pieces.exists()

    prune(timezone.now() + timedelta(days=6, minutes=1))
    assert not any(model.objects.exists() for model in (UploadPiece, SeenPhone, RowProblem))
    assert Import.objects.get() == running
    assert finish(running) == ("stopped", 9, 0, 0, 1)
    with pytest.raises(Refusal, match="Upload it again"):
        jobs.start(running, running.user)


def test_a_running_import_does_not_bring_back_someone_erased_meanwhile(run_import):
    contact = ContactFactory(phone=(phone := "+919000100020"))
    job = started()
    run_next_chunk()
    erasure.blank(contact)
    assert finish(job) == ("finished", 24, 0, 1, 2)
    assert not Contact.objects.filter(phone=phone).exists()
    assert job.problems.get(reason=chunks.ERASED).cells == []
    assert run_import(f"phone\n{phone}")["opted_out"] == 1
