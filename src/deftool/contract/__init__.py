"""What a toolbox promises its callers, as a file to keep, and what has changed since."""

from deftool.contract.changes import Change, compare
from deftool.contract.lock import Contract, contract_of, read_lock, write_lock

__all__ = ["Change", "Contract", "compare", "contract_of", "read_lock", "write_lock"]
