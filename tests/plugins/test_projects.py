"""What works under plain Python works in a worker."""

import asyncio
import importlib.util
import sys
import zipfile

import pytest
from support.plugins import deftool, until, write

from deftool import Call, Toolbox, load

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


USES_X = "from deftool import tool\n@tool\ndef f(): return X"
LAYOUTS = {
    "desk/tools/../p.py": {"desk/__init__.py": "X = 1", "desk/tools/__init__.py": "", "desk/p.py": "from . import X"},
    "desk/tools": {"desk/__init__.py": "X = 1"}
    | {"desk/tools/_a.py": "from .. import X", "desk/tools/p.py": "from ._a import X",},
    "tools-1.0": {"tools-1.0/__init__.py": "", "tools-1.0/a.py": "X = 1", "tools-1.0/p.py": "from a import X"},
    "email/tools": {"email/__init__.py": "X = 1", "email/tools/p.py": "from .. import X"},
}  # fmt: skip


@pytest.mark.parametrize("target", LAYOUTS)
def test_other_layouts(tmp_path, target):
    for name, text in LAYOUTS[target].items():
        write(tmp_path / name, f"{text}\n{USES_X}" if name.endswith("p.py") else text)
    with load(tmp_path / target) as box:
        assert (box.problems, box.call("f").value) == ([], 1)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
@pytest.mark.parametrize(("file", "line"), [("a.py", "from a import X"), ("__init__.py", "from . import X")])
def test_a_linked_plugin_finds_its_own_project(tmp_path, file, line):
    write(tmp_path / "desk" / file, "X = 1")
    (tmp_path / "link.py").symlink_to(write(tmp_path / "desk" / "p.py", f"{line}\n{USES_X}"))
    with load(tmp_path / "link.py") as box:
        assert box.call("f").value == 1


def test_the_mark_may_come_through_the_project(tmp_path):
    write(tmp_path / "desk" / "__init__.py", "")
    with load(write(tmp_path / "desk/tools/p.py", "from desk import tool\n@tool\ndef f(): ...").parent) as box:
        assert box.names == ["f"]


def test_a_syntax_error_in_a_helper_leaves_the_running_version_alone(tmp_path):
    write(tmp_path / "helper.py", "")
    with load(write(tmp_path / "p.py", "import helper\n@tool\ndef f(): return os.getpid()")) as box:
        pid = box.call("f").value
        write(tmp_path / "helper.py", "[")
        box.refresh()
        assert ([problem.code for problem in box.problems], box.call("f").value) == (["syntax-error"], pid)
        write(tmp_path / "helper.py", "[]")
        box.refresh()
        assert (box.problems, box.call("f").value != pid) == ([], True)


@pytest.mark.parametrize("buffer", ["buffer", "detach()"])
def test_a_script_may_rewrap_its_stdout(tmp_path, buffer):
    source = f"import io\nsys.stdout = io.TextIOWrapper(sys.stdout.{buffer})\n@tool\ndef f(): print('[Miles is here]')"
    with load(write(tmp_path / "p.py", source)) as box:
        assert box.call("f").actions == ["Miles is here"]


@pytest.mark.parametrize(("keeps", "takes_turns"), [("store = Store()", True), ("Store()", False)])
def test_a_sqlite_connection_anywhere_keeps_calls_on_its_thread(tmp_path, keeps, takes_turns):
    write(
        tmp_path / "db.py", f"import sqlite3\nclass Store:\n def __init__(self): self.db = sqlite3.connect('')\n{keeps}"
    )
    source = "import db, threading\n@tool\ndef f():\n time.sleep(0.3)\n return threading.get_ident()"
    with load(write(tmp_path / "p.py", source)) as box:
        one, other = asyncio.run(box.acall_all([Call(name="f", arguments={})] * 2))
        assert (one.value == other.value) == takes_turns


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork")
def test_exit_statuses_of_a_fork_and_of_a_shell(tmp_path):
    source = """
    @tool
    def f():
        pid = os.fork() or sys.exit(3)
        statuses = os.waitpid(pid, 0)[1], os.system("exit 4"), os.system("kill -9 $$")
        return list(map(os.waitstatus_to_exitcode, statuses))
    """
    with load(write(tmp_path / "p.py", source)) as box:
        assert box.call("f").value == [3, 4, -9]


def test_a_value_that_its_text_does_not_spell_crosses_whole(tmp_path):
    source = """
    from deftool import Result, Toolbox
    def f(): ...
    box = Toolbox([f], middleware=[lambda call, proceed: Result(text="2", value={"n": 2})])
    """
    with load(f"{write(tmp_path / 'p.py', source)}:box") as box:
        assert box.call("f").value == {"n": 2}
