"""One replica with coordinates, and how to do without a frame of it that is damaged."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rescca.extraction.choices import kept_frames
from rescca.formats import Chunk, Reader
from rescca.settings import Frames
from rescca.support import Array, InputError


def _stop_remedy(frame: int, kept: range, otherwise: str) -> str:
    """How to use the frames before a damaged one, or `otherwise` if they are no ensemble."""
    if not kept or frame <= kept[:2][-1]:
        return otherwise
    setting = f"`frames: {{stop: {frame}}}`"
    return f"To use the frames before the fault, set {setting} in the config. {otherwise}"


class Replica:
    """The `reader` of some `files`, and its `kept` frames, which must stop before any damage."""

    def __init__(self, files: tuple[Path, ...], reader: Reader, frames: Frames) -> None:
        if reader.damage and (frames.stop is None or frames.stop > reader.total):
            sound = range(reader.total)[frames.start :]
            raise InputError(
                reader.path,
                f"{reader.damage}; complete frames before that: {reader.total:,}",
                _stop_remedy(reader.total, sound, "A complete copy of the file would also do."),
            )
        self.files, self.reader = files, reader
        self.kept = kept_frames(reader.total, frames, reader.path)

    def chunks(self, frames: range) -> Iterator[Chunk]:
        """The reader's. A frame that cannot be read gets the remedy of stopping before it."""
        done = 0
        try:
            for chunk in self.reader.chunks(frames):
                yield chunk
                done += len(chunk.xyz)
        except InputError as error:
            frame, cause = frames[min(done, len(frames) - 1)], error.cause
            if error.source == self.reader.path:
                cause += f", at {self.reader.locate(frame)[1]}"
            remedy = _stop_remedy(frame, self.kept, error.remedy)
            raise InputError(error.source, cause, remedy) from error

    def locate(self, frames: range | Array, row: int) -> tuple[Path, str]:
        """The file that holds one of some `frames`, and what to call it in a message."""
        return self.reader.locate(int(frames[row]))

    def check_coordinates(self, xyz: Array, frame: int) -> None:
        """Refuse a conformation, shape (atoms, 3), that holds NaN or only zeros."""
        if not np.isfinite(xyz).all() or not xyz.any():
            fault = "NaN or infinite" if xyz.any() else "all zero"
            cause = f"the coordinates of {self.reader.locate(frame)[1]} are {fault}"
            raise self.error(frame, cause)

    def error(self, frame: int, cause: str, remedy: str = "") -> InputError:
        """The refusal of a frame. One can stop before it, or by default skip it."""
        path = self.reader.locate(frame)[0]
        remedy = remedy or self._skipping(path, frame)
        return InputError(path, cause, _stop_remedy(frame, self.kept, remedy))

    def _skipping(self, path: Path, frame: int) -> str:
        if path != self.reader.path:
            return "This file can also be moved out of the set."
        if frame + 1 < self.reader.total:
            return f"If the frames after it are sound, `frames: {{start: {frame + 1}}}` uses them."
        return "Check the program that wrote the file."
