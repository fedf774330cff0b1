from django.urls import path

from deliveries.pages.support import attachments, failures, inbox, offers, person

app_name = "support"
urlpatterns = [
    path("failures/", failures.overview, name="failures"),
    path("failures/list/", failures.listing, name="cause"),
    path("failures/act/", failures.act, name="act"),
    path("person/", person.show, name="person"),
    path("person/opt-out/", person.opt_out, name="opt_out"),
    path("person/clear-undeliverable/", person.clear_undeliverable, name="clear_undeliverable"),
    path("person/erase/", person.erase, name="erase"),
    path("person/template/", offers.template, name="template"),
    path("replies/", inbox.show, name="replies"),
    path("replies/answer/", inbox.answer, name="answer"),
    path("replies/done/", inbox.done, name="done"),
    path("replies/reopen/", inbox.reopen, name="reopen"),
    path("replies/assign/", inbox.assign, name="assign"),
    path("replies/read/", inbox.mark_read, name="mark_read"),
    path("replies/files/<int:pk>/", attachments.serve, name="attachment"),
    path("replies/offer/", offers.offer, name="offer"),
    path("replies/stop-offer/", offers.stop_offer, name="stop_offer"),
]
