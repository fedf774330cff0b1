from django.urls import path

from deliveries.pages.support import failures, person, replies

app_name = "support"
urlpatterns = [
    path("failures/", failures.overview, name="failures"),
    path("failures/list/", failures.listing, name="cause"),
    path("failures/act/", failures.act, name="act"),
    path("person/", person.show, name="person"),
    path("person/opt-out/", person.opt_out, name="opt_out"),
    path("person/clear-undeliverable/", person.clear_undeliverable, name="clear_undeliverable"),
    path("person/erase/", person.erase, name="erase"),
    path("person/template/", replies.template, name="template"),
    path("replies/", replies.listing, name="replies"),
    path("replies/answer/", replies.answer, name="answer"),
    path("replies/done/", replies.done, name="done"),
    path("replies/offer/", replies.offer, name="offer"),
    path("replies/stop-offer/", replies.stop_offer, name="stop_offer"),
]
