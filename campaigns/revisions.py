"""Keeps a triggered campaign's message as it was, for the deliveries that were made then."""

from django.db.models import QuerySet

from campaigns.models import Campaign, HeaderFile, Revision


def add(campaign: Campaign) -> None:
    """The message as it is now is for the events to come. The caller holds the campaign's lock."""
    revision = campaign.revisions.create(**Revision.message_of(campaign))
    _hold_files(campaign, campaign.revisions.filter(pk=revision.pk))


def correct(campaign: Campaign, broken: QuerySet[Revision]) -> None:
    """It also takes the place of these, so that what waits with one of them can go."""
    _hold_files(campaign, broken)
    broken.update(**Revision.message_of(campaign))


def _hold_files(campaign: Campaign, revisions: QuerySet[Revision]) -> None:
    HeaderFile.objects.filter(revision__in=revisions).delete()
    HeaderFile.objects.bulk_create(
        HeaderFile(revision=revision, key=key, media=file)
        for revision in revisions
        for key, file in campaign.files.items()
    )
