"""Results into files, which appear whole or not at all."""

import gzip
import io
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unguess.runtime.errors import InputError
from unguess.runtime.notices import Notice, distinct


@dataclass
class _History:
    """The files that one command, or else the whole process, has read and written."""

    of_command: bool = False
    read: set[tuple[int, ...]] = field(default_factory=set)
    results: set[tuple[int, ...]] = field(default_factory=set)

    def is_input(self, path: Path) -> bool:
        """A notebook may read its own results back, and then run the cell that wrote them again."""
        return path.is_file() and (file := _identity(path)) in self.read and file not in self.results

    def spare(self, targets: Iterable[Path], place: str) -> None:
        for target in filter(self.is_input, targets):
            raise InputError(
                f"The results would replace {target}, which was read as input. Choose another {place}."
            )


_histories = [_History()]


@contextmanager
def one_command() -> Iterator[None]:
    """Nothing written within replaces a file read within. What was read before is not its input."""
    _histories.append(_History(of_command=True))
    try:
        yield
    finally:
        _histories.pop()


def protect(path: Path) -> None:
    """Remember a file that was read as input, so that results do not replace it."""
    _histories[-1].read.add(_identity(path))


def write_folder(folder: str | os.PathLike[str], files: Mapping[str, Any]) -> Path:
    """Write each content under its name; see `write_file`. Nothing is replaced until all are written.

    None stands for a file that this run lacks: an earlier run's is removed, unless it was read as input.
    """
    folder, history = Path(folder).expanduser(), _histories[-1]
    targets = {folder / name: content for name, content in files.items() if content is not None}
    history.spare(targets, "folder")
    _write_all(targets)
    history.results.update(map(_identity, targets))
    for stale in (folder / name for name, content in files.items() if content is None):
        if stale.is_file() and not history.is_input(stale):
            stale.unlink()
    return folder


def write_file(path: str | os.PathLike[str], content: Any) -> Path:
    """Write a frame (.csv, .csv.gz, .tsv, .parquet or .xlsx), an iterator of frames (as text), a mapping
    (JSON, or sheets by name for .xlsx), text or bytes.
    """
    return write_files({Path(path): content})[0]


def write_files(files: Mapping[Path, Any]) -> list[Path]:
    """All or none, under names that the user chose. In Python these may be those of files read earlier."""
    targets = {path.expanduser(): content for path, content in files.items()}
    if _histories[-1].of_command:
        _histories[-1].spare(targets, "name")
    _write_all(targets)
    return list(targets)


def summary(data: Any, notices: Iterable[Notice], **more: Any) -> dict[str, Any]:
    """The content of summary.json, for Responses or a Stream."""
    return {"n_persons": data.n_persons, "n_items": data.n_items, **more, "notices": list(distinct(notices))}


def _identity(path: Path) -> tuple[int, ...]:
    """The same under any spelling of the path, and different once the user has changed the file."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def _write_all(targets: Mapping[Path, Any]) -> None:
    staged: dict[Path, Path] = {}
    target = Path()
    try:
        for target, content in targets.items():
            if target.exists() and not target.is_file():
                raise InputError(
                    f"Cannot write {target}, which is a folder or a device. Choose another name."
                )
            if target.parent.is_file():
                raise InputError(
                    f"{target.parent} is a file, and the results need a folder. Choose another name."
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            real = target.resolve()  # A link stays a link.
            staged[real] = real.with_name(f".{real.name[:50]}.{secrets.token_hex(4)}.partial")
            with staged[real].open("xb") as file:
                _write(file, target.name.lower(), content)
        for target, partial in staged.items():
            partial.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Check that there is room, that you may write there and that no program has the file open."
        ) from None
    finally:
        for partial in staged.values():
            partial.unlink(missing_ok=True)


def _write(file: Any, name: str, content: Any) -> None:
    if isinstance(content, str | bytes):
        file.write(content.encode() if isinstance(content, str) else content)
    elif name.endswith(".xlsx"):
        from unguess.data.workbook import write_workbook

        results = isinstance(content, Mapping)
        write_workbook(file, content if results else {"data": _whole(content)}, shorten=results)
    elif isinstance(content, Mapping):
        import msgspec

        file.write(msgspec.json.format(msgspec.json.encode(content, enc_hook=_plain)) + b"\n")
    elif name.endswith((".parquet", ".pq")):
        _whole(content).write_parquet(file)
    elif name.endswith((".xls", ".ods", ".sav", ".dta", ".json")):
        raise InputError(f"Cannot write a table as {name}. End the name in .csv, .tsv, .parquet or .xlsx.")
    elif name.endswith(".gz"):
        with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
            _write(packed, name.removesuffix(".gz"), content)
    else:
        for index, frame in enumerate(_frames(content)):
            separator = "\t" if name.endswith(".tsv") else ","
            # A compressing file would be bypassed if Polars were handed its descriptor.
            buffer = io.BytesIO() if isinstance(file, gzip.GzipFile) else file
            frame.write_csv(buffer, include_header=index == 0, separator=separator)
            if buffer is not file:
                file.write(buffer.getbuffer())


def _frames(content: Any) -> Iterator[pl.DataFrame]:
    return iter([content] if isinstance(content, pl.DataFrame) else content)


def _whole(content: Any) -> pl.DataFrame:
    return pl.concat(_frames(content))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, pl.DataFrame):
        return value.to_dicts()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
