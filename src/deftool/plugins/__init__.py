"""Plugin files, each run in a worker process."""

from deftool.plugins.box import load
from deftool.plugins.check import check
from deftool.plugins.targets import find_target
from deftool.worker import Definition

__all__ = ["Definition", "check", "find_target", "load"]
