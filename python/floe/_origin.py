"""What a pickle of a model holds.

Stored pickles name `Package` in this module, so both keep their names.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from floe import _native
from floe._runtime import with_runtime

if TYPE_CHECKING:
    from floe._native import Session, Settings

# The options that still matter for a frozen model. Freezing builds the others into it.
LASTING_OPTIONS = ("signature", "exact", "precision", "threads", "op_libraries")


class Package(NamedTuple):
    """A frozen SavedModel in memory."""

    files: dict[str, bytes]
    settings: Settings

    @classmethod
    def of(cls, session: Session, settings: Settings) -> Package:
        """Freeze a session, which was opened with `settings`, in the state that it has now."""
        import pathlib
        import tempfile

        with tempfile.TemporaryDirectory(prefix="floe-") as scratch:
            folder = pathlib.Path(scratch, "model")
            _native.freeze_session(session, bytes(folder))
            paths = sorted(path for path in folder.rglob("*") if path.is_file())
            files = {
                str(path.relative_to(folder)): path.read_bytes()
                for path in paths
                if path.relative_to(folder).parts[0] != "assets.extra"
            }
        return cls(files, {name: settings[name] for name in LASTING_OPTIONS if name in settings})

    def open(self) -> Session:
        import tempfile

        with tempfile.TemporaryDirectory(prefix="floe-") as folder:
            for name, contents in self.files.items():
                path = os.path.join(folder, name)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "wb") as file:
                    file.write(contents)
            return _native.open_path(os.fsencode(folder), with_runtime(self.settings))
