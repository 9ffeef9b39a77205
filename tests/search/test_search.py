import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field
from support.docs import blocks

from deftool import Toolbox, tool
from deftool.search import Index
from deftool.search.meaning import Embedder


def described(name, description):
    return tool(name=name, description=description)(lambda: name)


class Parcel(BaseModel):
    carrier: Literal["fedex", "royal_mail"]
    grams: int = Field(description="Its weight.")


def ship(parcels: list[Parcel]):
    """Dispatch goods."""


FUNCTIONS = [
    described("set_thermostat", "Set the temperature of the heating."),
    described("sendEmail", "Write to somebody."),
    described("getHTTPStatus", "Check a site."),
    described("list_issues", "Show the open tickets of a GitHub repository."),
    described("order", "Bring something from the café."),
    described("tianqi", "查询城市的天气"),
    ship,
]
BOX = Toolbox(FUNCTIONS)


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("it needs to be heated", "set_thermostat"),
        ("SENDING emails", "sendEmail"),
        ("http", "getHTTPStatus"),
        ("github", "list_issues"),
        ("cafe", "order"),
        ("北京天气怎么样", "tianqi"),
        ("royal mail", "ship"),
        ("by weight", "ship"),
    ],
)
def test_keywords_find_the_one_tool_that_shares_a_word(query, name):
    assert Index(BOX.tools, meaning=False).rank(query, 5) == [name]


def test_filler_words_match_nothing():
    assert Index(BOX.tools, meaning=False).rank("what is the", 5) == []


@pytest.mark.models
def test_the_model_finds_a_tool_with_no_shared_word():
    assert Index(BOX.tools, meaning=False).rank("make it warmer", 1) == []
    assert BOX.search("make it warmer", limit=1).names == ["set_thermostat"]


@pytest.mark.models
def test_an_exact_name_comes_first():
    box = Toolbox([described("read_file_file", "Read a file, read a file."), described("read_file", "Other.")])
    assert box.search("read_file").names[0] == "read_file"


@pytest.mark.models
def test_empty_cases():
    assert Toolbox().search("anything").names == BOX.search("  ").names == BOX.search("email", limit=0).names == []
    with pytest.raises(ValueError, match="limit"):
        BOX.search("email", limit=-1)


@pytest.mark.models
@given(st.text(st.characters()), st.integers(0, 10))
def test_any_query_gives_distinct_tools_within_the_limit(query, limit):
    names = BOX.search(query, limit).names
    assert len(set(names)) == len(names) <= limit


@pytest.mark.models
def test_threads_get_the_same_answers():
    queries = [f"{word}ing {number}" for word in ("heat", "order", "check") for number in range(20)]
    index = Index(BOX.tools)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda query: index.rank(query, 3), queries)) == [index.rank(q, 3) for q in queries]


@pytest.mark.models
def test_a_reload_embeds_only_what_changed(monkeypatch):
    box = Toolbox(FUNCTIONS)
    box.search("email")
    embedded, of_text = [], Embedder.of_text
    monkeypatch.setattr(Embedder, "of_text", lambda self, text: embedded.append(text) or of_text(self, text))
    box.update([*FUNCTIONS, described("water_plants", "Sprinkle the garden.")])
    assert box.search("garden", limit=1).names == ["water_plants"]
    assert all("garden" in text for text in embedded)


def search_in_new_process(setup):
    script = f"""{setup}
from deftool import Toolbox
def send_email(): "Write to somebody."
def heat(): "Warm the house."
print(Toolbox([send_email, heat]).search("emails").names)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "['send_email']\n"
    return done.stderr


def test_the_base_install_searches_quietly():
    assert search_in_new_process("import sys; sys.modules.update(numpy=None, onnxruntime=None, tokenizers=None)") == ""


def test_keywords_answer_when_the_model_cannot_be_fetched(monkeypatch, tmp_path):
    monkeypatch.setenv("DEFTOOL_MODELS", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "keywords alone" in search_in_new_process("")


@pytest.mark.models
def test_the_documented_example():
    [example] = blocks("search.md")
    exec(example, scope := {})
    assert scope["tools"][0]["name"] == "set_thermostat"
