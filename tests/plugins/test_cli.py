import json

import pytest
from support.docs import ROOT
from support.plugins import deftool, write

from deftool import load
from deftool.plugins import check

EXAMPLE = ROOT / "examples" / "plugin.py"


def test_new_list_call_and_check(tmp_path):
    assert deftool("list", cwd=tmp_path).returncode == 2
    assert deftool("new", "plugin.py", cwd=tmp_path).returncode == 0
    assert "greet(name, excited?)  plugin.py:6" in deftool("list", cwd=tmp_path).stdout
    called = deftool("call", "plugin.py", "greet", "-", input='{"name": "Zoë\\u001b[2J"}', cwd=tmp_path)
    assert (called.stdout, called.stderr) == ("Hello, Zoë\\x1b[2J.\n", "Miles is greeting Zoë\\x1b[2J…\n")
    checked = deftool("check", "--format", "anthropic", "--strict", cwd=tmp_path)
    assert (checked.returncode, checked.stdout) == (0, "")
    (tmp_path / "plugin.py").write_text("mine")
    assert deftool("new", "plugin.py", cwd=tmp_path).returncode == 1
    assert (tmp_path / "plugin.py").read_text() == "mine"


def test_schema_prints_only_json(tmp_path):
    source = '''
    print("noise"); os.write(1, b"more noise")
    def helper(): ...
    def weather(city: str, metric: bool = True):
        """
        Description: Gets the weather.
        Parameter Description for {city}: Where.
        Parameter Description for {metric}: (Optional) Units. Defaults to True.
        Required Parameters: {city}
        Main Function: Yes
        """
    '''
    fields = {
        "city": {"type": "string", "description": "Where."},
        "metric": {"type": "boolean", "description": "(Optional) Units. Defaults to True."},
    }
    parameters = {"type": "object", "properties": fields, "required": ["city"]}
    function = {"name": "weather", "description": "Gets the weather.", "parameters": parameters}
    printed = deftool("schema", write(tmp_path / "p.py", source)).stdout
    assert json.loads(printed) == [{"type": "function", "function": function}]


def test_the_output_file_is_left_alone_when_a_plugin_fails(tmp_path):
    output = tmp_path / "tools.json"
    assert deftool("schema", EXAMPLE, "-o", output).returncode == 0
    written = output.read_text()
    assert written == deftool("schema", EXAMPLE).stdout
    failed = deftool("schema", EXAMPLE, write(tmp_path / "bad.py", "@tool\ndef f(:"), "-o", output)
    assert (failed.returncode, "bad.py:3: syntax-error" in failed.stderr, output.read_text()) == (1, True, written)


def test_exit_codes_and_approval():
    refused = deftool("call", EXAMPLE, "split_bill", '{"total": 1}')
    assert (refused.returncode, refused.stdout, "people: missing" in refused.stderr) == (1, "", True)
    assert "--yes" in deftool("call", EXAMPLE, "clear_shopping_list").stderr
    assert deftool("call", EXAMPLE, "clear_shopping_list", "--yes").returncode == 0
    assert deftool("call", "nowhere.py", "f").returncode == deftool("schema", EXAMPLE, "-f", "x").returncode == 2


def test_images_are_saved_and_never_overwritten(tmp_path):
    path = write(tmp_path / "p.py", "@tool\ndef draw(): return b'\\x89PNG\\r\\n'")
    for _ in range(2):
        deftool("call", path, "draw", "--images", tmp_path / "out")
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["draw-1.png", "draw-2.png"]


def test_check_as_text_and_json(tmp_path):
    write(tmp_path / "plugins" / "a.py", "@tool\ndef f(x: dict[str, object]):\n  'Do.\\nArgs:\\n  x: X.\\n  y: Y.'")
    text = deftool("check", cwd=tmp_path)
    assert (text.returncode, "a.py:2: unknown-parameter f: " in text.stdout) == (1, True)
    found = json.loads(deftool("check", "--json", "--format", "openai", "--strict", cwd=tmp_path).stdout)
    assert [(each["line"], each["severity"]) for each in found] == [(2, "error")] * 2
    assert "Main Function: Yes" in deftool("check", write(tmp_path / "empty.py", "def f(): ...")).stdout


RIGHT = """def f(city: str, days: int = 3):
    '''Description: Do.
    Parameter Description for {city}: Where.
    Parameter Description for {days}: How long. Defaults to 3.
    Required Parameters: {city}
    Main Function: Yes
    '''"""


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        ("", "", []),
        ("Do.", "Do.\n    Confirm the city first.\n    Note: slow.\n    Arts: none.", []),
        ("Description: Do.", "", ["no-description"]),
        ("for {city}", "for {town}", ["unknown-parameter", "no-description"]),
        ("s: {city}", "s: {city, days}", ["required-mismatch"]),
        ("s: {city}", "s: None", ["required-mismatch"]),
        ("to 3", "to 5", ["default-mismatch"]),
        ("Where.", 'Where. Defaults to "Oslo".', ["default-mismatch"]),
        ("Where.", "Where. Defaults to home.", []),
        ("city: str", "city", ["no-type"]),
        ("Parameter Description for {city}", "Paramter Description for {city}", ["no-description", "mistyped-label"]),
        ("Required Parameters", "Requierd Parameters", ["mistyped-label"]),
        ("Do.", "Do.\n    Confrim: Yes", ["mistyped-label"]),
        ("Do.", "Do.\n    Confirm: please", ["mistyped-label"]),
        ("Main Function", "Main Fuction", ["no-tools", "mistyped-label"]),
        ("Function: Yes", "Function Yes", ["no-tools", "mistyped-label"]),
        ("Function: Yes", "Function: Yse", ["no-tools", "mistyped-label"]),
    ],
)
def test_what_check_finds(tmp_path, old, new, codes):
    (tmp_path / "p.py").write_text(RIGHT.replace(old, new, 1))
    with load(tmp_path) as box:
        assert [problem.code for problem in check(box)] == codes


def test_check_finds_a_union_that_cannot_be_told_apart_and_a_missing_mark(tmp_path):
    source = """
    from dataclasses import dataclass
    from typing import Literal

    @dataclass
    class Cat: name: str
    @dataclass
    class Dog: name: str
    @dataclass
    class Fish: kind: Literal["fish"]

    @tool
    def adopt(pets: list[Cat | Dog | Fish]): ...

    def feed(pet: str):
        "Description: Feeds a pet."

    def helper():
        "Description: Helps.\\nMain Function: No"
    """
    with load(write(tmp_path / "p.py", source)) as box:
        found = {problem.code: problem.message for problem in check(box)}
        members = box["adopt"].titled_parameters["properties"]["pets"]["items"]["anyOf"]
    assert [member["title"] for member in members] == ["Cat", "Dog", "Fish"]
    assert "both Cat and Dog" in found["ambiguous-union"] and found["missing-mark"].startswith("feed ")
    (tmp_path / "plain.py").write_text("def f(): ...")
    assert "--all" in deftool("list", tmp_path / "plain.py").stderr


def test_call_takes_name_value_pairs_and_saves_files(tmp_path):
    source = """
    from deftool import File
    @tool
    def f(text: str, n: int, tags: list[str], more: list[int], on: bool, anything=None):
        return [[text, n, tags, more, on, anything], File(data="a,b", name="../a.csv")]
    """
    pairs = ["text=007=$HOME", "n=5", "tags=a", "more=1", "more=2", "on=true", 'anything={"a": 1}']
    done = deftool("call", write(tmp_path / "p.py", source), "f", *pairs, "--save", tmp_path / "out")
    assert json.loads(done.stdout)[0] == ["007=$HOME", 5, ["a"], [1, 2], True, {"a": 1}]
    assert (tmp_path / "out" / "a.csv").read_text() == "a,b"
    assert deftool("call", tmp_path / "p.py", "f", "text=two", "words").returncode == 2


@pytest.mark.parametrize("mark", ["@tool", "from langchain_core.tools import tool\n@tool"])
def test_a_missing_package_is_one_line_with_no_traceback(tmp_path, mark):
    done = deftool("call", write(tmp_path / "p.py", f"import absent_package\n{mark}\ndef f(): ..."), "f")
    [line] = done.stderr.splitlines()
    assert (done.returncode, "missing-import" in line, "pip install" in line) == (1, True, True)
