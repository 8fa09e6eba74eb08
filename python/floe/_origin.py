"""Where a model came from, which is what a pickle of it is made of."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from floe import _native
from floe._arrays import invalid

if TYPE_CHECKING:
    from floe._native import Handle, Settings


class Package(NamedTuple):
    """A frozen SavedModel in memory."""

    files: dict[str, bytes]
    settings: Settings

    def pack(self) -> Package:
        return self

    def load(self, owner: Any) -> Handle:
        """The files last only as long as they must, since workers often exit with no clean-up."""
        import shutil
        import tempfile
        import weakref

        folder, process = tempfile.mkdtemp(prefix="floe-"), os.getpid()

        def remove_folder() -> None:
            if os.getpid() == process:
                shutil.rmtree(folder, ignore_errors=True)

        remove = weakref.finalize(owner, remove_folder)
        for name, contents in self.files.items():
            path = os.path.join(folder, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(contents)
        handle = _native.load(os.fsencode(folder), self.settings)
        # Weights are mapped by now. Only an asset can still be opened by a run.
        if not os.path.isdir(os.path.join(folder, "assets")):
            remove()
        return handle


class Source:
    """The files that a model was loaded from."""

    def __init__(self, path: bytes, settings: Settings) -> None:
        self.path = os.path.abspath(path)
        self.settings = settings | {
            name: os.path.abspath(settings[name])
            for name in ("checkpoint", "assets")
            if name in settings
        }
        self.stamps = self._read_stamps()

    def _read_stamps(self) -> list[tuple[int, int]]:
        """Enough to notice that the model was removed or saved anew."""
        checkpoint = self.settings.get("checkpoint", self.path.removesuffix(b".meta"))
        paths = [self.path, checkpoint + b".index", checkpoint + b"/checkpoint"]
        paths += [self.path + b"/saved_model.pb", self.path + b"/variables/variables.index"]
        found = [os.stat(path) for path in paths if os.path.isfile(path)]
        return [(status.st_size, status.st_mtime_ns) for status in found]

    def pack(self) -> Package:
        import pathlib
        import tempfile

        if self._read_stamps() != self.stamps:
            raise invalid(
                f"cannot pickle the model: {os.fsdecode(self.path)!r} has changed or gone since "
                "it was loaded"
            )
        with tempfile.TemporaryDirectory(prefix="floe-") as scratch:
            folder = pathlib.Path(scratch, "model")
            _native.freeze(self.path, bytes(folder), self.settings)
            paths = sorted(path for path in folder.rglob("*") if path.is_file())
            files = {
                str(path.relative_to(folder)): path.read_bytes()
                for path in paths
                if path.relative_to(folder).parts[0] != "assets.extra"
            }
        kept = {key: self.settings[key] for key in ["exact", "threads"] if key in self.settings}
        return Package(files, kept)
