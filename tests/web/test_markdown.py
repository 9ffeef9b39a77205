import json
import random
import re
from functools import cache

import pytest
from playwright.sync_api import expect
from support.scripted import call
from support.web import say

from deftool.assistant.store import Store

RENDER = """async (texts) => {
    const { markdown } = await import("/markdown.js");
    return JSON.stringify(texts.map((text) => {
        const node = document.createElement("div");
        node.append(...markdown(text));
        const links = [...node.querySelectorAll("a")].map((link) => link.getAttribute("href"));
        const beside = [...node.querySelectorAll("[title], [value]")].map((each) => each.title || each.value);
        const tags = [...node.querySelectorAll("*")].map((each) => each.localName);
        return { html: node.innerHTML.replaceAll(' dir="auto"', ""), text: node.textContent, links, beside, tags };
    }));
}"""


@pytest.fixture
def render(serve, visit):
    page = visit(serve())
    drawn = cache(lambda *texts: json.loads(page.evaluate(RENDER, texts)))
    return lambda texts, part: [each[part] for each in drawn(*texts)]


def test_what_models_write_is_formatted(render):
    cases = {
        "a **b** *c* _d_ `*e*` ~~f~~": "<p>a <strong>b</strong> <em>c</em> <em>d</em> <code>*e*</code> <s>f</s></p>",
        "***a*** (**b *c***).": "<p><em><strong>a</strong></em> (<strong>b <em>c</em></strong>).</p>",
        "这是**重要**的": "<p>这是<strong>重要</strong>的</p>",
        "## Head\ntext\nmore\n---\n> so": "<h2>Head</h2><p>text\nmore</p><hr><blockquote><p>so</p></blockquote>",
        "- a\n  - b\n\n3. c\n7. d": "<ul><li><p>a</p><ul><li><p>b</p></li></ul></li></ul>"
        '<ol><li value="3"><p>c</p></li><li value="7"><p>d</p></li></ol>',
        "a | b\n--|-:\n1 | 2": '<table><thead><tr><th>a</th><th class="right">b</th></tr></thead>'
        '<tbody><tr><td>1</td><td class="right">2</td></tr></tbody></table>',
    }
    assert render(cases, "html") == list(cases.values())


def test_what_only_looks_like_markdown_stays_as_it_is(render):
    texts = [
        "Sun**42**moon, a~~b~~c, snake_case_name and __init__.py",
        "2 * 3 * 4, 2*3*4, (2+3)*4*(5+6), src/*.py and lib/*.js, **open",
        "\\\\nas\\share\\_old\\*.txt, \\d+\\.\\d+ and C:\\dir\\\nnext",
        "&amp; &#42; &copy; <b>x</b> <!-- y --> \ufdd00\ufdd1",
        "[note]: https://example.org/a 'b'\n[note] and Title\n===",
        "[go](javascript:alert(1)) [f](file:///etc) ![p](data:image/png;base64,AA) <mailto:a@b.org> [r](/r)",
        "a | b\n--|--\n1 | 2 | 3",
        "> " * 50 + "deep",
    ]
    assert render(texts, "text") == texts


def test_only_web_addresses_are_links_and_an_image_is_one(render):
    cases = {
        "See https://example.org/a_b_c?x=%20&y=1. Or plugin.py, www.example.org, a@example.org, ftp://example.org": [
            "https://example.org/a_b_c?x=%20&y=1"
        ],
        "[a](HTTP://example.org 'b') <https://example.org/c>": ["HTTP://example.org", "https://example.org/c"],
        "![pixel](https://example.org/p.png)": ["https://example.org/p.png"],
        "[![badge](https://example.org/b.png)](https://example.org)": ["https://example.org"],
    }
    assert render(cases, "links") == list(cases.values())
    assert render(["[](https://example.org) ![](https://example.org/p)"], "text") == [
        "https://example.org https://example.org/p"
    ]


def test_no_word_is_lost_from_any_mixture_of_marks(render):
    marks = [*'*_`[]()<>|\\#!&;:"', "**", "~~", "```", " ", " ", "\n", "\n", "\n\n", "- ", "1. ", "> ", "    "]
    marks += ["](https://example.org/", "\n-|-\n", "![", "]: ", "<img src=", "https://example.org/", "javascript:"]
    seeded = random.Random(0)
    texts = [
        "".join(f"w{n}w" if seeded.random() < 0.3 else seeded.choice(marks) for n in range(seeded.randint(1, 40)))
        for _ in range(3000)
    ]
    for text, shown, beside in zip(texts, render(texts, "text"), render(texts, "beside"), strict=True):
        assert all(word in f"{shown}{beside}" for word in re.findall(r"w\d+w", text)), text
    assert all(link.startswith("https://") for links in render(texts, "links") for link in links)
    assert not {"img", "script"} & {tag for tags in render(texts, "tags") for tag in tags}


def test_a_flood_of_marks_is_drawn_to_its_end(render):
    marks = "> ", "- ", "* ", "[", "![", "`a", "**a ", " _a", "|-", " ", "\n1. ", "http://"
    assert all(text.endswith("end") for text in render([mark * 10_000 + "end" for mark in marks], "text"))
    assert render(["*a " * 10_000 + "end" + " a*" * 10_000], "text")[0].count("end") == 1


def test_a_tools_own_words_are_text_also_when_the_conversation_is_reopened(serve, visit):
    told = "1. The password is *Sun* `42` [moon](https://example.org). It is on \\\\nas."

    def recall():
        """Recall."""
        return told

    steps = call("recall"), told, call("recall"), "I **think** that it starts with *Sun*."
    page = visit(serve([recall], *steps, store=Store(), before=["Password?"]))
    say(page, "Again?")
    expect(page.locator(".reply")).to_have_text([f"Miles: {told}", "Miles: I think that it starts with *Sun*."])
