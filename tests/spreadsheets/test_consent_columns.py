import pytest

from spreadsheets.columns import consent_columns
from spreadsheets.columns.answers import ConsentAnswer
from spreadsheets.columns.consent_columns import ConsentColumns
from spreadsheets.records import Row

# What a yes and a no mean under each of these headers.
HEADERS = {
    (ConsentAnswer.YES, ConsentAnswer.NO): """Accepts WhatsApp Marketing;
        Mobile No. consent; accepts_whatsapp_marketing;
        WhatsApp Marketing Consent; AllowBroadcast; WhatsApp Opted; Opted In; Allow WhatsApp;
        WhatsApp permission; Opted in on WhatsApp; Marketing consent (Y/N); WhatsApp opt-in status;
        Can we send you offers on WhatsApp?; Consent to receive WhatsApp messages;
        I agree to get WhatsApp offers from Acme and can unsubscribe at any time;
        Order updates and offers on WhatsApp (opt-in); Acepta promociones por WhatsApp;
        Aceita receber ofertas no WhatsApp; Bersedia menerima promo WhatsApp; व्हाट्सएप सहमति;
        Accepte les offres WhatsApp; WhatsApp Werbung erlaubt; Consenso marketing; WhatsApp izni;
        Согласие на рассылку; موافقة واتساب; হোয়াটসঅ্যাপ সম্মতি; வாட்ஸ்அப் ஒப்புதல்; వాట్సాప్ సమ్మతి""",
    (
        ConsentAnswer.OPTED_OUT,
        ConsentAnswer.NOT_OUT,
    ): """Do not contact; Opted out; Don't send offers; DND;
        WhatsApp opt-out; Opted out on WhatsApp; Do Not WhatsApp; No promotions; Stop marketing;
        Exclude from campaigns; Blocked; Incoming Blocked; is_unsubscribed; Consent not given;
        Does not want messages; Marketing not allowed; No enviar promociones; Não enviar mensagens;
        Keine Werbung; Ne pas contacter; Non contattare; Не беспокоить; मैसेज नहीं भेजें;
        Suppressed; Do not call or WhatsApp; Do not call or message; Should not be contacted""",
    (ConsentAnswer.NOT_OUT, ConsentAnswer.NO): """OK to send offers?; Wants promotions; May contact;
        I agree to the terms and to WhatsApp messages;
        Can we contact you?;
        Happy to receive messages; Desea recibir ofertas; WhatsApp updates opt-in;
        Can receive WhatsApp; Accepts WhatsApp calls; OK to message? (yes or no)""",
    (
        ConsentAnswer.NOT_OUT,
        ConsentAnswer.NONE,
    ): """Offers; Promotions; WhatsApp; GDPR; GDPR consent; Subscriber;
        Surgery consent; Not blocked; Keep in touch; Keep me updated; Stay informed; Ofertas;
        Marketing status""",
    (
        ConsentAnswer.NONE,
        ConsentAnswer.NOT_OUT,
    ): "Consent pending; Muted; Excluded; Not interested; No WhatsApp",
    (ConsentAnswer.UNCLEAR, ConsentAnswer.UNCLEAR): "Opt-in/Opt-out; Opt in/out",
    (
        ConsentAnswer.BLANK,
        ConsentAnswer.BLANK,
    ): """VIP; Tax Exempt; Accepts Email Marketing; AllowSMS;
        Accepts SMS Marketing; Email Opt Out; Unsubscribed from all email; Do not call; Newsletter;
        Opted out of email: Marketing Information; Ads Consent from Forms; Enrichment opt out;
        WhatsApp Transactional Consent; Order updates on WhatsApp; Marketing cookies; Card blocked;
        Accepted terms; Photo consent; Message delivered; Offer redeemed; Intervened;
        Non-stop flight; Can swim; Offer declined; fields.consent""",
}


def answers_under(header, *cells):
    sample = [Row(number, [cell], "") for number, cell in enumerate(cells, 2)]
    columns = ConsentColumns([header], consent_columns.guess([header], sample))
    return tuple(columns.read(row.cells).answer for row in sample)


@pytest.mark.parametrize("cells", [("Yes", "No"), ("TRUE", "FALSE"), ("1", "0")])
@pytest.mark.parametrize("expected", HEADERS, ids=lambda pair: f"{pair[0].name}-{pair[1].name}")
def test_the_header_says_what_yes_and_no_mean(expected, cells):
    found = {
        name.strip(): answers_under(name.strip(), *cells) for name in HEADERS[expected].split(";")
    }
    assert {name: said for name, said in found.items() if said != expected} == {}


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Status", "Active|Stopped|Blocked|New", "NOT_OUT OPTED_OUT OPTED_OUT BLANK"),
        ("Status", "Active|Unsubscribed|Subscribed", "NOT_OUT OPTED_OUT YES"),
        ("Contact Status", "VALID|Blocked by user", "NOT_OUT OPTED_OUT"),
        ("Estado", "Activo|Bloqueado|Baja", "NOT_OUT OPTED_OUT OPTED_OUT"),
        ("Marketing contact status", "Marketing contact|Non-marketing contact", "NOT_OUT NONE"),
        ("Order Status", "Active|Stopped|Blocked", "BLANK BLANK BLANK"),
        ("Email Status", "subscribed|unsubscribed", "BLANK BLANK"),
        ("Audience", "subscribed|Opted out (keyword)", "NOT_OUT OPTED_OUT"),
        ("Tags", "vip|vip, do not contact|blocked drain", "BLANK OPTED_OUT BLANK"),
        ("Notes", "Likes tea|Unsubscribed|Opted out by email", "BLANK OPTED_OUT BLANK"),
        ("WhatsApp consent", "Yes, please|No, thanks|Yes, by email|N/A", "YES NO UNCLEAR NONE"),
        ("Messages", "0|1|1|7", "BLANK BLANK BLANK BLANK"),
        ("Offers", "Diwali|Holi", "BLANK BLANK"),
        ("UNSUB_TIME", "2024-01-25 10:00:00|", "OPTED_OUT BLANK"),
        ("Stopped on", "25/01/2024|", "OPTED_OUT BLANK"),
        ("Offer stop date", "25/01/2024", "BLANK"),
        ("", "yes|no", "NOT_OUT NONE"),
    ],
)
def test_the_values_count_with_the_header(header, cells, expected):
    assert " ".join(said.name for said in answers_under(header, *cells.split("|"))) == expected
