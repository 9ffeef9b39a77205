"""Starting a server sooner, by importing only the parts of the SDK that it uses."""

import importlib.util
import sys
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any


def import_sparingly() -> None:
    """For a process that does nothing but serve, and runs its tools in workers.

    The `__init__` of `mcp` and of `mcp.server` import the SDK's client and its high-level server. Here each runs
    only when something asks for one of its names. And of the SDK's 500 models, only those that are used get built.
    """
    if "mcp" not in sys.modules and (spec := importlib.util.find_spec("mcp")):
        from pydantic import VERSION, BaseModel

        # Earlier versions can fail to write out a model that has not been built yet.
        BaseModel.model_config["defer_build"] = int(VERSION.split(".")[1]) >= 14
        package = _deferred(spec)
        vars(package)["server"] = _deferred(PathFinder.find_spec("mcp.server", package.__path__))


def _deferred(spec: Any) -> ModuleType:
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)

    def load(name: str) -> Any:
        if name.startswith("__") or PathFinder.find_spec(f"{spec.name}.{name}", module.__path__):
            raise AttributeError(name)  # the import system will then look for a submodule
        del vars(module)["__getattr__"]
        spec.loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = load
    return module
