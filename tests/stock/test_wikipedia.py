import pytest
from support.services import Wikipedia


@pytest.fixture(autouse=True)
def wiki(meteo, monkeypatch):
    with Wikipedia() as wiki:
        monkeypatch.setenv("WIKIPEDIA_API_URL", f"{wiki.url}/w/api.php")
        wiki.articles = {
            "Everest (film)": "Everest is a film about Mount Everest.",
            "Mount Everest": "Mount Everest () is a peak. It is cold. It is far. It is steep.\nIts height is 8,849 m.",
            "Emma": "Emma is a novel by Ms. J. Austen (; born 1775), who wrote six.",
            "Mercury": None,
            "Mercury (planet)": "Mercury is a planet.",
            "Mercury (element)": "Mercury is a metal.",
            "Noise": "Noise \x1b[2J\u202e " + "goes on and " * 500,
        }
        yield wiki


def test_names_its_source_and_prefers_the_very_title(say):
    assert say("look_up", topic="mount everest") == (
        'Wikipedia\'s article "Mount Everest" says: Mount Everest is a peak. It is cold. It is far.'
    )


def test_answers_a_question_with_the_sentence_that_has_its_words(say):
    assert say("look_up", topic="What is the height of Mount Everest?").endswith("cold. Its height is 8,849 m.")
    assert say("look_up", topic="who wrote Emma").endswith("by Ms. J. Austen (born 1775), who wrote six.")


def test_asks_about_a_name_with_several_meanings(refusal):
    assert refusal("look_up", topic="Mercury").endswith("Do you mean Mercury (planet) or Mercury (element)?")


def test_a_topic_is_no_search_operator_and_an_article_is_short_plain_text(say, wiki):
    text = say("look_up", topic='-noise "goes"')
    assert wiki.requests[-1][1]["gsrsearch"] == "noise goes"
    assert text.isprintable() and len(text) < 700


def test_failures(refusal, wiki):
    assert refusal("look_up", topic="?") == "What should I look up?"
    assert refusal("look_up", topic="Atlantis") == 'I found nothing about "Atlantis" in Wikipedia.'
    wiki.fault = (200, {"error": {"code": "ratelimited", "info": "Too many requests."}})
    assert refusal("look_up", topic="Emma") == "Wikipedia reported an error: Too many requests."
    wiki.fault = (200, "<html>Log in to the Wi-Fi")
    assert refusal("look_up", topic="Emma") == "Wikipedia sent an answer that I can't read."
