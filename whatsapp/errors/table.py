"""The error table. `docs/error-codes.md` shows it, and a test keeps the two the same."""

from collections.abc import Sequence
from datetime import timedelta

from whatsapp.meanings import Action, Meaning, Owner
from whatsapp.providers import PROVIDERS

LEGACY_LIMIT_CODES = (1026, 131026)

# fmt: off
UNLISTED = Meaning(
    "WhatsApp refused the message for a reason that Reprise does not know.",
    "Read WhatsApp's own words, and look the code up in Meta's list of errors.",
    Action.BAD_REQUEST, Owner.ACCOUNT)

NO_CODE = Meaning(
    "The provider refused the message and gave no error code.",
    "Read the provider's own words. If they are HTTP 404 or a redirect, check the number's API "
    "address.",
    Action.BAD_REQUEST, Owner.ACCOUNT)

DROPPED_AFTER_HOLD = Meaning(
    "Meta held the message, then dropped it while it reviews the business portfolio.",
    "Look for Meta's notice in Business Support Home. Resume the number when the review ends.",
    Action.PAUSE_NUMBER, Owner.ACCOUNT)

TABLE: Sequence[tuple[Sequence[int], Meaning]] = (
    # The person
    ([131049], Meaning(
        "WhatsApp held this back because the person has had a lot of marketing lately.",
        "The number is fine and nothing is billed. Wait at least 24 hours before trying again. "
        "For a US number, waiting does not help.",
        Action.WITHHOLD, Owner.RETRY, timedelta(hours=24))),
    ([131050], Meaning(
        "The person has stopped your marketing messages in WhatsApp.",
        "Do not resend. Only they can switch offers back on, in the chat.",
        Action.OPT_OUT, Owner.PERSON)),
    ([130472], Meaning(
        "Meta keeps this person out of marketing as part of an experiment.",
        "Resending fails again. An offer can reach them within 24 hours of their writing to you.",
        Action.EXPERIMENT, Owner.PERSON)),
    ([131026], Meaning(
        "This number cannot receive the message: it is not on WhatsApp, or its app is too old.",
        "Check the number, or ask the person to update WhatsApp and accept its terms.",
        Action.UNDELIVERABLE, Owner.DATA)),
    ([130403], Meaning(
        "Your business has blocked this person.",
        "Unblock them on your number if you want to reach them.",
        Action.FAIL, Owner.ACCOUNT)),
    ([131056], Meaning(
        "Too many messages went to this one person in a short time.",
        "Nothing to do: this message waits a moment and goes again.",
        Action.WAIT, Owner.RETRY, timedelta(seconds=16))),
    ([131021], Meaning(
        "The recipient is the sending number itself.",
        "Take your own number out of the audience.",
        Action.FAIL, Owner.DATA)),
    ([131047], Meaning(
        "More than 24 hours have passed since the person last wrote.",
        "Send a template instead of free text.",
        Action.BAD_REQUEST, Owner.PERSON)),
    ([130497], Meaning(
        "Your account may not message people in this country.",
        "Take that country out of the audience, or ask Meta about the restriction.",
        Action.BAD_REQUEST, Owner.ACCOUNT)),
    ([131030], Meaning(
        "This is a test number, and the recipient is not on its list.",
        "Add the recipient in Meta's app dashboard, or connect a real number.",
        Action.BAD_REQUEST, Owner.ACCOUNT)),
    ([131062], Meaning(
        "This kind of message needs a phone number, and only a user id is known.",
        "Ask the person for their phone number.",
        Action.FAIL, Owner.DATA)),

    # Throttling and outages
    ([130429], Meaning(
        "The number is sending faster than WhatsApp allows.",
        "Nothing to do: sending slows down and carries on. If it persists, lower the rate.",
        Action.THROTTLE, Owner.RETRY, timedelta(seconds=1))),
    ([4, 80007], Meaning(
        "The app or account has made too many calls to Meta.",
        "Nothing to do: the number waits and carries on.",
        Action.BACK_OFF, Owner.RETRY, timedelta(minutes=2))),
    ([131057], Meaning(
        "The number is under maintenance at Meta, usually for about a minute.",
        "Nothing to do: the number waits and carries on.",
        Action.BACK_OFF, Owner.RETRY, timedelta(minutes=1))),
    ([2, 131016, 133004], Meaning(
        "WhatsApp is unavailable for the moment.",
        "Nothing to do: the number waits and carries on. If it lasts, see Meta's status page.",
        Action.BACK_OFF, Owner.RETRY, timedelta(seconds=30))),
    ([1, 131000], Meaning(
        "Something went wrong at Meta, and it did not say what.",
        "Reprise tries three times. If all fail, resend later or ask Meta's support.",
        Action.TRY_AGAIN, Owner.RETRY, timedelta(seconds=30))),
    ([134101], Meaning(
        "The template is still being prepared for the Marketing Messages API.",
        "Nothing to do: the message goes again in 10 minutes.",
        Action.WAIT, Owner.RETRY, timedelta(minutes=10))),

    # The request or the template
    ([100, 131008, 131009], Meaning(
        "A value in the message is missing or not valid.",
        "Check the campaign's values and the contact's details. On the Marketing Messages API, "
        "a new template can do this for its first 10 minutes.",
        Action.BAD_REQUEST, Owner.DATA)),
    ([132008, 132018], Meaning(
        "WhatsApp rejected one of the template's values.",
        "Correct the campaign's values or the contact's details.",
        Action.BAD_REQUEST, Owner.DATA)),
    ([132005], Meaning(
        "The message is too long once its values are filled in.",
        "Shorten the campaign's values or the contact's details.",
        Action.BAD_REQUEST, Owner.DATA)),
    ([132012], Meaning(
        "A value is not of the kind that the template expects.",
        "Check that the header and each variable match the approved template.",
        Action.BAD_REQUEST, Owner.DATA)),
    ([135000], Meaning(
        "WhatsApp could not process the message, and did not say why.",
        "Check the campaign's values. If it keeps happening, ask Meta's support.",
        Action.BAD_REQUEST, Owner.DATA)),
    ([132000], Meaning(
        "The template needs a different number of values. It may have been edited.",
        "Sync the templates, correct the campaign's values, then resume.",
        Action.PAUSE_CAMPAIGN, Owner.DATA)),
    ([132001], Meaning(
        "There is no approved template with this name in this language.",
        "Check the template in WhatsApp Manager. Resume once it is approved.",
        Action.PAUSE_CAMPAIGN, Owner.DATA)),
    ([132007], Meaning(
        "The template's content breaks WhatsApp's policy.",
        "Rewrite the template and have it approved, then resume.",
        Action.PAUSE_CAMPAIGN, Owner.DATA)),
    ([132015], Meaning(
        "Meta paused the template after poor feedback.",
        "Wait for the pause to end, or lift it in WhatsApp Manager, then resume.",
        Action.PAUSE_CAMPAIGN, Owner.ACCOUNT)),
    ([132016], Meaning(
        "Meta disabled the template for good after repeated poor feedback.",
        "Cancel this campaign and make another with a new template.",
        Action.PAUSE_CAMPAIGN, Owner.DATA)),
    ([132068, 132069], Meaning(
        "The Flow behind the template's button is blocked or throttled.",
        "Repair the Flow in WhatsApp Manager, then resume.",
        Action.PAUSE_CAMPAIGN, Owner.ACCOUNT)),
    ([131051], Meaning(
        "WhatsApp does not support this kind of message.",
        "Use another template.",
        Action.PAUSE_CAMPAIGN, Owner.DATA)),
    ([131053], Meaning(
        "WhatsApp could not use the header's image, video or document.",
        "Check the file's type and size, and that its link is public, then resume.",
        Action.PAUSE_CAMPAIGN, Owner.DATA)),
    ([131055, 134100], Meaning(
        "Only marketing templates can go through the Marketing Messages API.",
        "Sync the templates, as this one's category may have changed, then resume.",
        Action.PAUSE_CAMPAIGN, Owner.DATA)),
    ([134102], Meaning(
        "The template is not available on the Marketing Messages API.",
        "Finish onboarding in WhatsApp Manager, or switch that API off for the number, "
        "then resume.",
        Action.PAUSE_CAMPAIGN, Owner.ACCOUNT)),
    ([131061], Meaning(
        "A template with a max price can go only through the Marketing Messages API.",
        "Switch that API on for the number, then resume.",
        Action.PAUSE_CAMPAIGN, Owner.ACCOUNT)),
    ([131063], Meaning(
        "This account sends marketing only through the Marketing Messages API.",
        "Switch that API on for the number, then resume.",
        Action.PAUSE_CAMPAIGN, Owner.ACCOUNT)),

    # The number or the account
    ([131048], Meaning(
        "Meta restricted the number because people blocked or reported its messages.",
        "Check its quality in WhatsApp Manager and narrow your audiences before you resume it.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT)),
    ([131064], Meaning(
        "Meta limited the account because templates were in the wrong category.",
        "Correct the categories. The limit lifts by itself; then resume the number.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT)),
    ([131042], Meaning(
        "There is a problem with the account's payment method.",
        "Fix the payment method in Meta's billing settings, then resume the number.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT)),
    ([368, 131031], Meaning(
        "Meta restricted or locked the account.",
        "Read Meta's notice in Business Support Home. Resume the number once it is lifted.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT)),
    ([0, 190], Meaning(
        "The access token is not valid, or has expired.",
        "Connect the number again with a new token.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT, credentials=True)),
    ([3, 10, *range(200, 300), 131005], Meaning(
        "The access token lacks a permission.",
        "Connect the number again with a token that may send messages for this account.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT, credentials=True)),
    ([33], Meaning(
        "Meta has no number or account with this ID, or hides it from this token.",
        "Check both IDs in WhatsApp Manager, and connect the number again with a token that may "
        "use them.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT, credentials=True)),
    ([131045, 133010], Meaning(
        "The sending number was deleted, or is not registered with the Cloud API.",
        "Register it in WhatsApp Manager, then resume the number.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT)),
    ([131037], Meaning(
        "The sending number has no approved display name.",
        "Have a display name approved in WhatsApp Manager, then resume the number.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT)),
    ([133000, 133005, 133006, 133008, 133009, 133015, 133016], Meaning(
        "The sending number's registration or two-step PIN needs attention.",
        "Finish registering it in WhatsApp Manager, then resume the number.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT)),

    # The providers' own
    *(([code], meaning) for each in PROVIDERS.values() for code, meaning in each.errors.items()),
)
# fmt: on
