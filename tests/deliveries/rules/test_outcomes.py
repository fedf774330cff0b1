from deliveries.rules.outcomes import Outcome, Reason, is_unreached


def test_only_what_whatsapp_kept_from_someone_is_unreached():
    stopped = {
        (outcome, reason)
        for outcome in set(Outcome) - {Outcome.EXPERIMENT, Outcome.UNDELIVERABLE}
        for reason in [None, "", *Reason]
        if is_unreached(outcome, reason)
    }

    assert stopped == {
        ("skipped", "us_paused"),
        ("withheld", "us_paused"),
        ("withheld", "retries_used"),
        ("withheld", "retry_off"),
        ("withheld", "offer_ended"),
    }
    assert is_unreached("experiment", "")
    assert is_unreached("undeliverable", None)
