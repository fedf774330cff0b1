from django.db import models
from django.db.models import Max


class ReferralQuerySet(models.QuerySet["Referral"]):
    def labels(self) -> dict[str, str]:
        """Each ad's id, and what to call it, the most recent first."""
        ads = self.exclude(ad_id="").values_list("ad_id").annotate(Max("headline"), last=Max("at"))
        return {pk: label(pk, headline) for pk, headline, _ in ads.order_by("-last")}


class Referral(models.Model):
    """A person wrote from a click-to-WhatsApp ad. It goes by address, as they may be a stranger."""

    address = models.CharField(max_length=255)
    ad_id = models.CharField(max_length=255, blank=True)
    headline = models.CharField(max_length=255, blank=True)
    url = models.TextField(blank=True)
    at = models.DateTimeField()

    objects = ReferralQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["address", "ad_id"], name="referral_by_address")]

    @property
    def label(self) -> str:
        return label(self.ad_id, self.headline)


def label(ad_id: str, headline: str) -> str:
    name = f"ad {ad_id}" if ad_id else "an ad"
    return f"“{headline}” ({name})" if headline else name
