"""Model files from the Hugging Face hub, fetched once. Call these inside `needs(extra)`."""

import asyncio
import hashlib
import os
import shutil
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

T = TypeVar("T")
UNCHECKED = ".unchecked"


class DownloadError(OSError):
    """A model is not on this machine and could not be fetched."""


def models_folder() -> Path:
    return Path(os.environ.get("DEFTOOL_MODELS") or user_cache_path("deftool") / "models").expanduser().absolute()


def fetch(
    repo: str,
    files: Sequence[str],
    *,
    what: str,
    revision: str | None = None,
    checksums: Mapping[str, str | None] | None = None,
    spare_bytes: int = 0,
) -> Path:
    """Give the folder that holds these files of `repo`, downloading those that it lacks.

    A file appears only when it is whole and has the SHA-256 in `checksums`, so one that is there needs no network.
    `spare_bytes` is the room that the caller will need on the same disk afterwards.
    """
    if any(part in ("", ".", "..") or {*part} & {"\\", ":"} for name in files for part in f"{repo}/{name}".split("/")):
        raise DownloadError(f"{repo} with {', '.join(files)} does not name files on the hub.")
    folder = models_folder() / repo
    if not all((folder / name).is_file() for name in files):
        from filelock import FileLock

        with FileLock(f"{folder}.lock"):
            if missing := {name: (checksums or {}).get(name) for name in files if not (folder / name).is_file()}:
                _download(repo, missing, folder, what, revision, spare_bytes)
    return folder


def prepared(name: str, build: Callable[[Path], object]) -> Path:
    """Give the file or folder `name`, made once by `build(path)`, however many processes ask or are killed."""
    target = models_folder() / name
    if not target.exists():
        from filelock import FileLock

        with FileLock(f"{target}.lock"):
            if not target.exists():
                scratch = Path(f"{target}.partial")
                shutil.rmtree(scratch, ignore_errors=True)  # A build that was killed may have left files there.
                scratch.mkdir(exist_ok=True)
                try:
                    build(scratch / target.name)
                    (scratch / target.name).replace(target)
                finally:
                    shutil.rmtree(scratch)
    return target


async def in_background(load: Callable[[], T]) -> T:
    """Await something that may download. Under asyncio.to_thread, Ctrl-C would wait for the download to end."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(load())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def list_files(repo: str) -> list[str]:
    _keep_private()
    from huggingface_hub import model_info

    try:
        return [file.rfilename for file in model_info(repo).siblings or ()]
    except Exception as error:
        raise DownloadError(f"Could not list {repo} on the Hugging Face hub: {_reason(error)}") from error


def _download(
    repo: str, files: Mapping[str, str | None], folder: Path, what: str, revision: str | None, spare_bytes: int
) -> None:
    _keep_private()
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    def measure(revision: str | None) -> dict[str, int]:
        return {name: get_hf_file_metadata(hf_hub_url(repo, name, revision=revision)).size or 0 for name in files}

    for abandoned in folder.rglob("*.incomplete"):
        abandoned.unlink()
    try:
        try:
            sizes = measure(revision)
        except HfHubHTTPError as error:
            if error.response.status_code != 404 or not all(files.values()):
                raise
            # A mirror may keep no history. The checksums still hold it to the same bytes.
            sizes = measure(revision := None)
        _check_room(folder, sum(sizes.values()) + spare_bytes)
        print(f"Downloading {what} once: {_megabytes(sum(sizes.values()))} from huggingface.co/{repo}", file=sys.stderr)
        for number, (name, checksum) in enumerate(files.items(), 1):
            print(f"Downloading file {number} of {len(files)}: {name}, {_megabytes(sizes[name])}", file=sys.stderr)
            unchecked = Path(hf_hub_download(repo, name, revision=revision, local_dir=folder / UNCHECKED))
            if checksum and checksum != _sha256(unchecked):
                unchecked.unlink()
                raise OSError(f"{name} is not the file that this version of deftool was made for.")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            unchecked.replace(folder / name)
    except Exception as error:  # The client's errors share no base class.
        raise DownloadError(f"Could not download {what} from {repo}: {_reason(error)}") from error


def _check_room(folder: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(folder.parent).free):
        advice = "Make room, or set DEFTOOL_MODELS to another folder."
        raise OSError(f"it needs {_megabytes(needed)} in {folder.parent}, which has {_megabytes(free)} free. {advice}")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _megabytes(size: int) -> str:
    return f"{max(size / 1e6, 1):,.0f} MB"


def _keep_private() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants

    # The client reads the variable when it is imported, which may have happened already.
    constants.HF_HUB_DISABLE_TELEMETRY = True


def _reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
