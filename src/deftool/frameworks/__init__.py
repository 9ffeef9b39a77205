"""Other frameworks' tools, toolsets and servers as deftool's tools. None of those frameworks is imported for it."""

from deftool.frameworks.finding import foreign_tools
from deftool.frameworks.imported import ImportedTool
from deftool.frameworks.readers import read_foreign, reader_for

__all__ = ["ImportedTool", "foreign_tools", "read_foreign", "reader_for"]
