"""sklearn-crfsuite's `modelfile`, for programs that copy the model from it."""

import os
import weakref
from pathlib import Path

from markova import _core


class ModelFile:
    """Given a model and no name, it is a temporary file that lasts as long as this object."""

    def __init__(
        self,
        name: str | os.PathLike[str] | None,
        model: _core.Model | None = None,
        *,
        keep: bool = False,
    ) -> None:
        self.name = None if name is None else os.fspath(name)
        if model is None:
            return
        import tempfile  # It is slow to import.

        descriptor, self.name = tempfile.mkstemp(".markova", "model")
        os.close(descriptor)
        if not keep:
            weakref.finalize(self, _remove, self.name, os.getpid())
        model.save(self.name)


def _remove(name: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves its parent's file.
        Path(name).unlink(missing_ok=True)
