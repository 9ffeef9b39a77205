"""Plugin files, each run in a worker process."""

from deftool.plugins.box import load
from deftool.plugins.check import check
from deftool.plugins.targets import find_target
from deftool.plugins.tool import PluginTool
from deftool.worker import Definition

__all__ = ["Definition", "PluginTool", "check", "find_target", "load"]
