"""A package that stands for a plugin's folder, or for the folder that holds the plugin's own package.

A plugin is imported from here if its name is taken, as `calendar.py`'s is, or if it has relative imports and no
package. The folder comes through the environment, so that a process which the plugin spawns can import it too.
"""

import os

__path__ = [os.environ["DEFTOOL_PLUGIN_FOLDER"]]
