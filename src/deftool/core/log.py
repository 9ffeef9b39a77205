"""The log, which gets no secret and no raw control character."""

from typing import TYPE_CHECKING

from deftool.core.secrets import mask
from deftool.core.text import plain

if TYPE_CHECKING:
    import logging


def logger(name: str = "deftool") -> "logging.Logger":
    import logging  # late, as it is slow to load

    found = logging.getLogger(name)
    found.addFilter(_clean)
    return found


def _clean(record: "logging.LogRecord") -> bool:
    import logging

    record.msg, record.args = plain(mask(logging.Formatter().format(record))), ()
    record.exc_info = record.exc_text = None
    return True
