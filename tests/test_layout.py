import ast
import json
import subprocess
import sys
from collections import Counter
from importlib import import_module

import pytest
from support.docs import ROOT

SOURCE = ROOT / "src" / "deftool"
LAYERS = [
    "extras", "hub", "threads", "core", "schema", "define", "calls", "frameworks", "formats", "search", "toolbox",
    "contract", "worker", "plugins", "mcp", "adapters", "assistant", "evaluation", "cli",
]  # fmt: skip
# Their modules are entry points in the manual.
WITHOUT_A_FACE = {"assistant"}


def imports(path):
    """The dotted name, below `deftool`, of everything that a file imports from the project."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            for alias in node.names:
                top, *rest = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".").split(".")
                if top == "deftool" and rest and rest[0] in LAYERS:
                    yield rest


def files_of(layer):
    files = [*SOURCE.glob(f"{layer}.py"), *SOURCE.glob(f"{layer}/**/*.py")]
    assert files
    return files


def test_every_package_is_a_layer():
    assert {path.stem for path in SOURCE.iterdir() if path.name[0] != "_" and path.suffix != ".typed"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    assert [(path.name, name) for path in files_of(layer) for name in imports(path) if name[0] not in allowed] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_other_packages_are_used_through_their_faces(layer):
    for path in files_of(layer):
        for package, *rest in imports(path):
            if rest and package not in {layer, *WITHOUT_A_FACE} and (SOURCE / package).is_dir():
                assert ".".join(rest) in import_module(f"deftool.{package}").__all__, path


def test_the_mcp_client_and_server_do_not_import_each_other():
    for side, other in ("client", "server"), ("server", "client"):
        assert not [name for path in files_of(f"mcp/{side}") for name in imports(path) if name[:2] == ["mcp", other]]


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in SOURCE.rglob("*.py"))
    names = Counter(node.name.lstrip("_") for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def loaded_by(code):
    program = f"import json, sys; {code}; print(json.dumps(list(sys.modules)))"
    return set(json.loads(subprocess.check_output([sys.executable, "-c", program])))


def test_importing_deftool_loads_only_the_core():
    loaded = loaded_by("import deftool")
    assert {name.split(".")[1] for name in loaded if name.startswith("deftool.")} <= set(
        LAYERS[: LAYERS.index("plugins")]
    )
    assert not loaded & {"pydantic", "asyncio", "click", "subprocess", "psutil"}


def test_common_types_need_only_pydantics_core():
    function = "def f(a: typing.Literal['x'] = 'x', b: list[str] | None = None) -> dict: ..."
    assert "pydantic" not in loaded_by(
        f"import deftool, typing; exec({function!r}); (box := deftool.Toolbox([f])).call('f'); box.definitions('mcp')"
    )


def test_the_command_line_loads_no_extra():
    assert not loaded_by("import deftool.cli") & {"mcp", "numpy", "starlette", "httpx", "openai", "prompt_toolkit"}
