"""The helper that puts a folder's new files in place, so that a kill of the writer cannot stop it halfway."""

from __future__ import annotations

import errno
import os
import pickle
import shutil
from pathlib import Path
from typing import IO


def run(inbox: IO[bytes], outbox: IO[bytes], scratch: str, target: str) -> int:
    """Waits for the names of the files to remove, which say that `scratch`/new is complete.

    Whether or not they come, `scratch` is removed. The exit status is an errno.
    """
    new, folder = Path(scratch, "new"), Path(target)
    try:
        removed = pickle.load(inbox)
        if folder.is_dir():  # It stays itself: it may hold the user's files, or a shell may stand in it.
            for name in os.listdir(new):
                os.replace(new / name, folder / name)
            for name in removed:
                (folder / name).unlink(missing_ok=True)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            os.rename(new, folder)
    except (EOFError, pickle.UnpicklingError):
        return errno.ECANCELED
    except OSError as error:
        return error.errno or errno.EIO
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return 0
