from django.urls import path

from core.pages import moved
from deliveries.pages.marketing import (
    campaigns,
    check,
    controls,
    follow_ups,
    home,
    people,
    periods,
    retry_timing,
    trends,
)

app_name = "marketing"
urlpatterns = [
    path("", home.home, name="home"),
    path("attention/", home.attention, name="attention"),
    path("outside/", home.outside, name="outside"),
    path(
        "results/",
        moved("admin:campaigns_campaign_changelist", "campaigns.view_campaign"),
        name="campaigns",
    ),
    path("results/<slug:slug>/", campaigns.campaign_page, name="campaign"),
    path("results/<slug:slug>/check/", check.check, name="check"),
    path("results/<slug:slug>/check/people/", check.people, name="check_people"),
    path("results/<slug:slug>/test/", controls.send_test, name="test"),
    path("results/<slug:slug>/switch/", controls.switch, name="switch"),
    path("results/<slug:slug>/offer/", controls.change_offer, name="offer"),
    path("results/<slug:slug>/launch/", controls.launch, name="launch"),
    path("results/<slug:slug>/pause/", controls.pause, name="pause"),
    path("results/<slug:slug>/resume/", controls.resume, name="resume"),
    path("results/<slug:slug>/cancel/", controls.cancel, name="cancel"),
    path("results/<slug:slug>/release/", controls.release, name="release"),
    path("results/<slug:slug>/back-to-draft/", controls.back_to_draft, name="back_to_draft"),
    path("results/<slug:slug>/discard/", controls.discard, name="discard"),
    path("results/<slug:slug>/follow-up/", follow_ups.follow_up, name="follow_up"),
    path("results/<slug:slug>/duplicate/", controls.duplicate, name="duplicate"),
    path("results/<slug:slug>/figures/", periods.export, name="campaign_figures"),
    path("figures/", periods.export, name="figures"),
    path("people/", people.people, name="people"),
    path("people/export/", people.export, name="export"),
    path("people/tag/", people.tag, name="tag"),
    path("retry-timing/", retry_timing.panel, name="retry_timing"),
    path("saturation/", trends.saturation_page, name="saturation"),
    path("template-results/", trends.templates_page, name="templates"),
]
