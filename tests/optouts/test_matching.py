import pytest
from hypothesis import given
from hypothesis import strategies as st

from optouts import languages, phrases
from optouts.matching import judge
from optouts.models import Action, Match, Rule, Scope
from tests.optouts import replies

DEFAULTS = [Rule(**rule) for rule in languages.default_rules()]


def result(text, rules=DEFAULTS, **options):
    verdict = judge(rules, text, **options)
    if verdict is None:
        return "nothing"
    return verdict.rule.scope if verdict.action == Action.OPT_OUT else verdict.action


@pytest.mark.parametrize("expected", ["all", "marketing", "opt_in", "help", "review", "nothing"])
def test_the_default_rules_read_each_kind_of_reply(expected):
    results = {text: result(text) for text in getattr(replies, expected.upper())}
    assert {text: got for text, got in results.items() if got != expected} == {}


def test_every_default_phrase_is_one_that_the_form_would_accept():
    for rule in DEFAULTS:
        phrases.check(rule.phrases)
        assert phrases.pattern(rule.phrases).fullmatch("") is None


def test_every_kind_of_politeness_is_ignored_on_either_side():
    for polite in languages.gather("polite"):
        assert result(f"{polite} STOP") == result(f"baja, {polite}!") == "all", polite


@pytest.mark.parametrize(
    ("label", "payload", "expected"),
    [
        ("Stop promotions", "Stop promotions", "marketing"),
        ("Stop promotions", "STOP", "marketing"),
        ("No thanks", "STOP_PROMOTIONS", "marketing"),
        ("Not for me", "optOut", "all"),
        ("Start", "unsubscribe", "all"),
        ("Unsubscribe", "button-2", "all"),
        ("Shop now", "shop_now", "nothing"),
        ("Yes, keep me posted", "OPT_IN", "opt_in"),
        ("No thanks", "OPT_IN", "nothing"),
        ("Don't subscribe", "subscribe", "nothing"),
        ("Agora não", "START", "nothing"),
    ],
)
def test_a_button_is_matched_by_label_and_by_payload(label, payload, expected):
    assert result(label, payload=payload) == expected


def test_a_word_that_two_languages_share_is_answered_in_the_persons_own():
    assert judge(DEFAULTS, "parar", country="BR").rule.name == "Portuguese: stop"
    assert judge(DEFAULTS, "parar", country="MX").rule.name == "Spanish: stop"


@pytest.mark.parametrize(
    ("match", "inside"), [(Match.WHOLE, "nothing"), (Match.WORD, "review"), (Match.ANYWHERE, "all")]
)
def test_how_a_rule_matches_decides_what_a_longer_message_does(match, inside):
    rules = [Rule(phrases="Adiós (amigos|team)", match=match, scope=Scope.ALL)]
    assert result("adios TEAM, please", rules) == "all"
    assert result("well adios amigos then", rules) == inside
    assert result("never adios amigos", rules) == "nothing"


def test_an_opt_out_beats_a_rule_that_would_opt_the_same_phrase_in():
    assert result("stop", [*DEFAULTS, Rule(phrases="stop", action=Action.OPT_IN)]) == "all"


@pytest.mark.parametrize(
    "line", ["(stop", "((a|b) c)", "[stop]", "🛑", "a|b", "[a] " * 11 + "b", " "]
)
def test_a_line_that_cannot_be_a_phrase_is_refused_and_matches_nothing(line):
    with pytest.raises(phrases.PhraseError):
        phrases.check(line)
    assert result("a b stop", [Rule(phrases=line, match=Match.ANYWHERE)]) == "nothing"


@given(st.text(st.characters(categories=["P", "Z", "Cc", "Cs", "Cf"]), max_size=8))
def test_nothing_but_punctuation_around_a_stop_can_hide_it(noise):
    assert result(f"{noise}stop{noise}") == "all"
