"""`deftool test` and `evaluate`, with models that follow a script."""

import json

import pytest
from support.docs import ROOT, blocks
from support.plugins import deftool
from support.scripted import Scripted, call, openai_server

from deftool import Toolbox, load
from deftool.assistant.models.base import ModelError
from deftool.evaluation import Case, ExpectedCall, evaluate, read_cases

PLUGIN = '''
from deftool import tool

@tool(confirm=True)
def wipe(folder: str) -> str:
    """Erase a folder."""
    open("ran", "w").close()

@tool
def peek(folder: str) -> str:
    """List a folder."""
    open("ran", "w").close()
'''
CASES = """\
[[case]]
say = "Erase tmp"
calls = [{ name = "wipe", arguments = { folder = "tmp" } }]

[[case]]
say = "Thanks"
calls = []
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    (tmp_path / "cases.toml").write_text(CASES)

    def run(steps, *options):
        with openai_server(*steps) as server:
            ran = deftool("test", "--cases", "cases.toml", "--model", server.url, *options, cwd=tmp_path)
        assert not (tmp_path / "ran").exists()
        return ran

    return run


def test_a_miss_shows_its_line_the_calls_and_the_confusion(run):
    ran = run([call("peek", folder="tmp"), "No \x1b[2Jproblem."])
    assert ran.returncode == 1 and ran.stderr.splitlines() == ["1/2 MISS Erase tmp", "2/2 ok   Thanks"]
    assert 'cases.toml:1: Erase tmp\n  expected  wipe(folder="tmp")\n  called    peek(folder="tmp")' in ran.stdout
    assert "wipe -> peek: 1" in ran.stdout and "1 of 2 passed (50%)" in ran.stdout


@pytest.mark.parametrize(("rate", "code"), [("0.75", 0), ("0.8", 1)])
def test_repeats_a_pass_rate_and_json(run, rate, code):
    ran = run([call("wipe", folder="tmp"), "No.", "Fine.", "Fine."], "--repeat", "2", "--pass-rate", rate, "--json")
    report = json.loads(ran.stdout)
    assert (ran.returncode, report["passed"], report["total"]) == (code, 3, 4)
    assert report["confusions"] == [{"expected": "wipe", "called": None, "times": 1}]
    assert report["attempts"][1]["reply"] == "No." and report["tokens"].keys() == {"wipe", "peek"}


def test_a_mistake_in_the_file_comes_before_the_model(run, tmp_path):
    (tmp_path / "cases.toml").write_text(CASES.replace("wipe", "wype"))
    ran = run([], "--model", "absent.gguf")
    assert ran.returncode == 1 and "cases.toml:3: bad-case" in ran.stderr and "gguf" not in ran.stderr


def test_a_model_that_cannot_answer_is_one_line(run):
    ran = run([401] * 4, "--repeat", "2")
    assert (ran.returncode, ran.stdout) == (1, "") and "refused the key" in ran.stderr.splitlines()[-1]


def test_one_failed_request_is_a_miss_even_where_no_call_is_right():
    report = evaluate(Toolbox(), [Case(say="Hi", calls=())] * 2, Scripted(ModelError("Lost."), "Hello."))
    assert [attempt.ok for attempt in report.attempts] == [False, True] and "Lost." in str(report)


def test_a_model_that_calls_in_rounds_is_given_the_cases_results():
    def find(name: str): ...

    def ring(number: str): ...

    calls = ExpectedCall(name="find", result="555"), ExpectedCall(name="ring", arguments={"number": "555"})
    model = Scripted(
        call("find", name="Al"), lambda request: call("ring", number=request.messages[-1].results[0][1].text)
    )
    assert evaluate(Toolbox([find, ring]), [Case(say="Ring Al", calls=calls)], model).pass_rate == 1
    assert not model.closed


def test_the_example_cases_fit_the_example_plugin_and_earlier_turns_are_shown():
    steps = [
        call("split_bill", total=84, people=3),
        call("split_bill", total=84, people=3, tip_percent=10),
        call("roll_die", sides=20),
        [call("add_to_shopping_list", item="Eggs"), call("add_to_shopping_list", item="milk")],
        call("clear_shopping_list"),
        "Good.",
    ]
    with load(ROOT / "examples/plugin.py") as tools:
        report = evaluate(tools, read_cases(ROOT / "examples/cases.toml", tools), model := Scripted(*steps))
    assert report.pass_rate == 1, str(report)
    assert [message.text for message in model.requests[1].messages][3] == "Each person pays 28.00."


def test_a_plugin_that_does_not_load_fails_the_run(run, tmp_path):
    (tmp_path / "broken.py").write_text("from deftool import tool\n@tool\ndef f(:")
    ran = run([call("wipe", folder="tmp"), "Fine."], "plugin.py", "broken.py")
    assert (ran.returncode, "2 of 2 passed" in ran.stdout, "broken.py:3" in ran.stderr) == (1, True, True)


def test_one_miss_in_many_is_not_reported_as_100_percent():
    report = evaluate(Toolbox(), [Case(say="Hi", calls=())], Scripted(call("wave")), repeat=250)
    assert "249 of 250 passed (99%)" in str(report)


SPLIT = call("split_bill", total=84, people=3)
SPLIT_WITH_TIP = call("split_bill", total=84, people=3, tip_percent=10)
SHOPPING = [call("add_to_shopping_list", item="Egg"), call("add_to_shopping_list", item="milk")]


def test_the_manuals_cases(tmp_path):
    (tmp_path / "cases.toml").write_text(blocks("testing.md", "toml")[0], encoding="utf-8")
    with load(ROOT / "examples/plugin.py") as tools:
        model = Scripted(SPLIT, SHOPPING, "Good.", SPLIT_WITH_TIP)
        right = evaluate(tools, tmp_path / "cases.toml", model)
        wrong = evaluate(tools, tmp_path / "cases.toml", Scripted(SPLIT_WITH_TIP, SHOPPING[0], "Done.", SPLIT, SPLIT))
    assert (right.passed, wrong.passed, len(wrong.attempts)) == (4, 0, 4)
    assert model.requests[-1].messages[2].results[0][1].text == "Each person pays 28.00."


def test_the_manuals_pytest_example(monkeypatch):
    [example] = blocks("testing.md")
    exec(example, scope := {})
    steps = SPLIT, SPLIT_WITH_TIP, call("roll_die", sides=20), SHOPPING, call("clear_shopping_list"), "Good."
    models = [Scripted(*steps), Scripted()]
    monkeypatch.setattr("deftool.evaluation.running.open_model", lambda name: models.pop(0))
    monkeypatch.chdir(ROOT)
    scope["test_a_model_uses_the_tools"]()
    with pytest.raises(AssertionError, match="1 of 6 passed"):
        scope["test_a_model_uses_the_tools"]()
