"""What works under plain Python works in a worker."""

import importlib.util
import zipfile

import pytest
from support.plugins import deftool, until, write

from deftool import Toolbox, load

TOOLS = """
from desk import NAME
from desk.prices import LOAF
from ..prices import LOAF as SAME
from . import PACKAGE

@tool
def price(): return [NAME, LOAF, SAME, PACKAGE, __name__]
"""
BOX = """
from dataclasses import dataclass
from deftool import Result, Toolbox

@dataclass
class Tenant:
    name: str

def who(ctx: Context[Tenant]): return ctx.state.name

@tool(confirm=True)
def pay(sum: int): return sum

def shout(call, proceed):
    result = proceed(call)
    return Result(text=result.text.upper()) if result.ok else result

box = Toolbox([who, pay], middleware=[shout], approve=lambda call: call.arguments["sum"] < 100, state=Tenant("own"))
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    package = tmp_path / "src" / "desk"
    write(package / "tools" / "bread.py", TOOLS)
    write(package / "service.py", BOX)
    for name, text in {"__init__": "NAME = 'desk'", "prices": "LOAF = 3", "tools/__init__": "PACKAGE = 1"}.items():
        (package / f"{name}.py").write_text(text)
    monkeypatch.chdir(tmp_path)
    return package


@pytest.mark.parametrize("target", ["src/desk/tools", "src/desk/tools/bread.py", "desk.tools.bread:price"])
def test_a_file_in_a_package_is_imported_as_part_of_it_and_follows_it(project, target):
    with load(target, watch=True) as box:
        assert box.call("price").value == ["desk", 3, 3, 1, "desk.tools.bread"]
        (project / "prices.py").write_text("LOAF = 4")
        assert until(lambda: box.call("price").value[1] == 4)


def test_a_package_needs_no_init_files(tmp_path):
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk" / "prices.py").write_text("LOAF = 3")
    with load(write(tmp_path / "desk/tools/p.py", "from ..prices import LOAF\n@tool\ndef f(): return LOAF")) as box:
        assert box.call("f").value == 3


def test_a_package_that_imports_its_own_plugin_runs_it_once(tmp_path):
    write(tmp_path / "desk" / "p.py", "import desk\ndesk.runs.append(1)\n@tool\ndef f(): return desk.runs")
    (tmp_path / "desk" / "__init__.py").write_text("runs = []\nfrom .p import f")
    with load(tmp_path / "desk") as box:
        assert box.call("f").value == [1]


def test_a_named_toolbox_keeps_its_middleware_approver_and_state(project):
    with load("desk.service:box", approve=lambda _: True) as box:
        assert [box.call("who", state=state).text for state in (None, {"name": "north"})] == ["OWN", "NORTH"]
        assert [box.call("pay", {"sum": sum}).error for sum in (1, 1000)] == [None, "denied"]
        assert "has to be JSON data" in Toolbox([box], state=object()).call("who").text


def test_every_command_takes_an_attribute(project):
    assert "who()" in deftool("list", "desk.service:box").stdout
    assert deftool("call", "src/desk/service.py:box", "who").stdout == "OWN\n"
    assert 'did you mean "box"' in deftool("schema", "desk.service:boxx").stderr
    assert deftool("check", "desk.nowhere:box").returncode == 2


def test_load_dotenv_finds_the_projects_file_from_any_folder(tmp_path):
    (tmp_path / ".env").write_text("SHOP_NAME=Corner")
    source = "from dotenv import load_dotenv\nload_dotenv()\n@tool\ndef f(): return os.environ['SHOP_NAME']"
    with load(write(tmp_path / "desk" / "p.py", source)) as box:
        assert box.call("f").text == "Corner"


@pytest.mark.parametrize("name", ["my-tools.py", "calendar.py"])
def test_a_spawned_pool(tmp_path, name):
    source = """
    import multiprocessing
    def cube(n): return n**3

    @tool
    def f():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.map(cube, [1, 2])
    """
    with load(write(tmp_path / name, source)) as box:
        assert box.call("f").value == [1, 8]


def wheel(folder, version):
    """A package called `madeup`, which depends on deftool."""
    info, path = f"madeup-{version}.dist-info", folder / f"madeup-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("madeup.py", f"VERSION = {version}")
        file.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: madeup\nVersion: {version}\nRequires-Dist: deftool\n"
        )
        file.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        file.writestr(f"{info}/RECORD", "")


def with_header(path, *requirements, body="import madeup\n@tool\ndef {name}(): return madeup.VERSION"):
    header = f"# /// script\n# dependencies = {list(requirements)!r}\n# ///\n"
    return write(path, header + body.format(name=path.stem))


@pytest.mark.models
def test_clashing_pins_run_side_by_side_and_a_warm_start_needs_no_network(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("DEFTOOL_ENVIRONMENTS", str(tmp_path / "environments"))
    for version, name in enumerate(("one", "two"), 1):
        wheel(tmp_path, version)
        with_header(tmp_path / "plugins" / f"{name}.py", "deftool", f"madeup=={version}")
    with_header(tmp_path / "plugins" / "three.py", "madeup==3", body="@tool\ndef three(): ...")
    with load(tmp_path / "plugins", env={"UV_FIND_LINKS": str(tmp_path)}) as box:
        assert [box.call(name).value for name in box.names] == [1, 2]
        assert [(each.code, each.line, "madeup" in each.message) for each in box.problems] == [
            ("install-failed", 2, True)
        ]
    assert "Installing the dependencies of one.py" in capfd.readouterr().err
    with load(tmp_path / "plugins" / "two.py", env={"UV_OFFLINE": "1", "PATH": ""}) as box:
        assert (box.call("two").value, capfd.readouterr().err) == (2, "")
    assert importlib.util.find_spec("madeup") is None


def test_the_hosts_environment_is_used_if_it_will_do(tmp_path):
    import sys

    body = "@tool\ndef f(): return sys.prefix"
    path = with_header(
        tmp_path / "p.py", "deftool[mcp]>=9", "Pydantic[email]>=2", "absent; os_name == 'other'", body=body
    )
    with load(path) as box:
        assert box.call("f").value == sys.prefix


@pytest.mark.parametrize(
    "header", ["# dependencies = [\n# ///", "# dependencies = ['a b']\n# ///", "# dependencies = []"]
)
def test_a_bad_header_is_a_diagnostic(tmp_path, header):
    with load(write(tmp_path / "p.py", f"# /// script\n{header}\n@tool\ndef f(): ...")) as box:
        assert [(problem.code, problem.line) for problem in box.problems] == [("bad-header", 2)]
