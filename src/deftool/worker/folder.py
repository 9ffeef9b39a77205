"""A package whose modules are the files beside a plugin that is in no package of its own.

A plugin is imported from here if it has relative imports, or if its name is taken, as `calendar.py`'s is. The folder
comes through the environment, so that a process which the plugin spawns can import it too.
"""

import os

__path__ = [os.environ["DEFTOOL_PLUGIN_FOLDER"]]
