import pytest
from hypothesis import given
from hypothesis import strategies as st

from optouts.keywords import languages, nearby, phrases
from optouts.keywords.matching import judge
from optouts.models import Intent, Match, Rule, Scope
from tests.optouts import replies

DEFAULTS = [Rule(**rule) for rule in languages.default_rules()]


def result(text, rules=DEFAULTS, **options):
    verdict = judge(rules, text, **options)
    if verdict is None:
        return "nothing"
    return verdict.rule.scope if verdict.action == Intent.OPT_OUT else verdict.action


@pytest.mark.parametrize("expected", ["all", "marketing", "opt_in", "help", "review", "nothing"])
def test_the_default_rules_read_each_kind_of_reply(expected):
    results = {text: result(text) for text in getattr(replies, expected.upper())}
    assert {text: got for text, got in results.items() if got != expected} == {}


def test_every_default_phrase_is_one_that_the_form_would_accept():
    for rule in DEFAULTS:
        if rule.match == Match.NEAR:
            nearby.check(rule.phrases)
            continue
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
    assert result("stop", [*DEFAULTS, Rule(phrases="stop", action=Intent.OPT_IN)]) == "all"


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


ITALIAN = Rule(name="Ours", phrases="stop\nfinito", reply="Ciao", countries="IT")


def test_a_rule_for_one_country_answers_only_people_there():
    rules = [*DEFAULTS, ITALIAN]
    assert judge(rules, "stop", country="IT").reply == "Ciao"
    assert judge(rules, "stop", country="IN").reply.startswith("You are unsubscribed")


def test_a_stop_from_another_country_counts_but_is_not_answered():
    verdict = judge([*DEFAULTS, ITALIAN], "finito", country="IN")
    assert (verdict.action, verdict.reply) == ("opt_out", "")


@pytest.mark.parametrize("action", [Intent.OPT_IN, Intent.HELP, Intent.REVIEW])
def test_any_other_rule_does_nothing_outside_its_countries(action):
    rules = [Rule(phrases="ecco", action=action, countries="IT SM")]
    assert [result("ecco", rules, country=code) for code in ("SM", "IN")] == [action, "nothing"]


def test_an_admins_rule_answers_before_a_default_that_came_later():
    assert judge([Rule(phrases="стоп", reply="Ours"), *DEFAULTS], "стоп").reply == "Ours"


@pytest.mark.parametrize(
    ("word", "stops_in", "everyday_in"),
    [("para", "MX", "TR"), ("alto", "MX", "IT"), ("baja", "ES", "ID"), ("dur", "TR", "FR")],
)
def test_a_stop_word_that_is_an_everyday_one_at_home_goes_to_review(word, stops_in, everyday_in):
    assert (result(word, country=stops_in), result(word, country=everyday_in)) == ("all", "review")


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("退订", "我要退订"),
        ("配信停止", "配信停止してください"),
        ("ยกเลิก", "ขอยกเลิกครับ"),
        ("stop", "请STOP吧"),
    ],
)
def test_anywhere_in_the_message_works_in_scripts_without_spaces(phrase, text):
    rules = [Rule(phrases=phrase, match=Match.ANYWHERE)]
    assert result(text, rules) == "all"
    assert result("我要订货", rules) == "nothing"
    assert result(text, [Rule(phrases=phrase, match=Match.WHOLE)]) == "nothing"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cease the leaflets", "review"),
        ("these LEAFLETS must cease", "review"),
        ("ceeease the laeflets", "review"),
        ("no more of it, paper boy", "review"),
        ("cease", "nothing"),
        ("cease one two three four five six leaflets", "nothing"),
        ("the leaflets are good so never cease", "nothing"),
    ],
)
def test_words_near_each_other(text, expected):
    line = "cease, no more + leaflet*, paper - never cease"
    assert result(text, [Rule(phrases=line, match=Match.NEAR, action=Intent.REVIEW)]) == expected


def test_a_line_for_short_messages_leaves_longer_ones_alone():
    rules = [Rule(phrases="short: enough", match=Match.NEAR, action=Intent.REVIEW)]
    assert result("enough now, thank you", rules) == "review"
    assert result("one is enough", rules) == "nothing"


@pytest.mark.parametrize("line", ["a + b + c", "a +", "... + b", "a + ,"])
def test_a_line_of_nearby_words_that_cannot_be_read_is_refused(line):
    with pytest.raises(phrases.PhraseError):
        nearby.check(line)
