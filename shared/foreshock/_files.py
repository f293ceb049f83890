"""Writing a file so that a kill or a full disk leaves the old one or the new one, and never half of either."""

from __future__ import annotations

import errno
import os
import stat
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from foreshock.errors import ForeshockError

_IRREPLACEABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY)


def save(path: Path, content: bytes, advice: str = "") -> None:
    """For a file that the user asked for. It makes the folder too."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    except OSError as error:
        raise ForeshockError(f"Cannot write {path}: {error.strerror}. {advice}".rstrip()) from None


def write_whole(path: Path, content: bytes) -> None:
    """A link is followed, and the file keeps its mode."""
    is_stream = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    if is_stream or (path.exists() and not (path.is_file() and os.access(path, os.W_OK))):
        path.write_bytes(content)  # A pipe or a device takes it, and a protected file refuses.
        return
    try:
        _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        if error.errno not in _IRREPLACEABLE or not path.exists():
            raise
        path.write_bytes(content)  # Such as one file that is mounted into a container.


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".foreshock-{os.getpid()}-{threading.get_ident():x}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def taking_turns(folder: Path, seconds: float = 10) -> Iterator[None]:
    """For reading a file of this folder and writing it back. Where folders cannot be locked, it goes ahead."""
    with ExitStack() as stack:
        with suppress(ImportError, OSError):
            handle = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            if not _locks(handle, seconds):
                raise ForeshockError(f"Another process has kept {folder} locked for {seconds:g} s. Try again.")
        yield


def _locks(handle: int, seconds: float) -> bool:
    import fcntl
    import time

    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.02)
    return False
