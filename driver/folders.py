"""Finds the files that MindSpore leaves in a folder."""

import errno
import re
from pathlib import Path

from .files import PathLike

_STAGE = re.compile(r"(?:(\d+)_|opt_pass_).+?(?:_(\d+))?\.(dat|ir)")
_FINAL = re.compile(r"\d+_validate[_.]")
_MAX_DEPTH = 4
"""MindSpore's own files lie at most this far down, as in `ir/rank_0/om/`."""


def find_failure(folder: PathLike) -> Path:
    """The `analyze_fail` file nearest under `folder`, and of those the newest.

    One that a run in `folder` has left comes before a copy in another subfolder.
    """
    for place in ("", "rank_*/om/", *("*/" * n for n in range(1, _MAX_DEPTH))):
        paths = Path(folder).glob(f"{place}analyze_fail*")
        if found := sorted(path for path in paths if path.suffix in (".dat", ".ir")):
            return max(found, key=lambda path: path.stat().st_mtime)
    cause = "no analyze_fail.ir or analyze_fail.dat in this folder"
    raise FileNotFoundError(errno.ENOENT, cause, str(folder))


def find_final_stage(folder: PathLike) -> Path:
    """The `validate` stage of the last compilation in `folder` that got so far."""
    stages = find_stages(folder)
    if final := [path for path in stages if _FINAL.match(path.name)]:
        return final[-1]
    cause = (
        f"no compilation here reached `validate`; the last stage is {stages[-1].name}"
    )
    raise FileNotFoundError(errno.ENOENT, cause, str(folder))


def find_stages(folder: PathLike) -> list[Path]:
    """The dumps of the compiler's stages in `folder` or its `rank_0`, in their order.

    Backend graphs are left out, and so are `.ir` files that repeat a `.dat`.
    """
    Path(folder).stat()  # A missing folder is not an empty one.
    for place in (Path(folder), Path(folder, "rank_0")):
        names = (_STAGE.fullmatch(path.name) for path in sorted(place.glob("*")))
        stages = list(filter(None, names))
        dats = [stage for stage in stages if stage[3] == "dat"]
        stages = dats if len(dats) > 1 else stages
        # The sequence number runs through the process; the position starts again.
        number = 2 if all(stage[2] for stage in stages) else 1
        if stages := [stage for stage in stages if stage[number]]:
            stages.sort(key=lambda stage: int(stage[number]))
            return [place / stage[0] for stage in stages]
    cause = "no dumps of stages, such as 21_validate_0076.ir, in this folder"
    raise FileNotFoundError(errno.ENOENT, cause, str(folder))
