"""The data of a model's weights: in its own file, or in others beside it."""

import mmap
from pathlib import Path

from google.protobuf.message import DecodeError

from ...dialect import TensorAttr
from ...dialect.tensors import Bytes
from ...formats.mindir import external
from ...formats.mindir.schema import FormatError, GraphProto, Proto, to_text
from ...formats.mindir.tensors import decode_tensor, decode_tensor_type


class WeightStore:
    """Takes the weights out of the messages of the model at `path`, if it has one."""

    def __init__(self, path: Path | None) -> None:
        self._path = None if path is None else path.resolve()
        self._files: dict[Path, _DataFile] = {}
        self.is_external = False

    def take(self, proto: Proto) -> TensorAttr:
        """Moves the data out of `proto`. Compressed data is unusable, and stays."""
        data: Bytes | None = proto.raw_data if proto.HasField("raw_data") else None
        if not data and proto.HasField("external_data"):
            data = self._external(proto.external_data)
        proto.ClearField("external_data")
        if data is None:
            return TensorAttr(decode_tensor_type(proto))
        if proto.compression_type:
            proto.raw_data = bytes(data)
            return TensorAttr(decode_tensor_type(proto))
        proto.ClearField("raw_data")
        return decode_tensor(proto, data)

    def add_variables(self, graph: Proto) -> None:
        """Early 1.x wrote the weights of `x_graph.mindir` to `x_variables/`."""
        path = self._path
        if graph.parameter or path is None or not path.name.endswith("_graph.mindir"):
            return
        folder = path.with_name(path.name.removesuffix("graph.mindir") + "variables")
        for file in sorted(folder.glob("data_*")):
            location = f"{folder.name}/{file.name}"
            try:
                part = GraphProto.FromString(self._locate(location).read_bytes())
            except (OSError, DecodeError):
                raise FormatError(f"{location} does not hold weights") from None
            graph.parameter.extend(part.parameter)
            self.is_external = True

    def _locate(self, location: str) -> Path:
        if self._path is None:
            raise FormatError("a model with external data must be read from its file")
        folder = self._path.parent
        try:
            # A model exported on Windows has backslashes here.
            file = (folder / location.replace("\\", "/")).resolve()
            exists = file.is_relative_to(folder) and file.is_file()
        except (OSError, RuntimeError, ValueError):
            raise FormatError(f"the location {location!r} is not a path") from None
        if not file.is_relative_to(folder):
            raise FormatError(
                f"the location {location} leads out of the model's folder"
            )
        if not exists:
            raise FormatError(f"the external data {location} is missing")
        return file

    def check_complete(self) -> None:
        """To be called once all weights are taken."""
        for file in self._files.values():
            file.check_complete()

    def _external(self, where: Proto) -> memoryview:
        self.is_external = True
        location = to_text(where.location)
        if (path := self._locate(location)) not in self._files:
            self._files[path] = _DataFile(path, location)
        return self._files[path].weight(where)


class _DataFile:
    """A file of external data. It is mapped, so a weight is read only when used."""

    def __init__(self, path: Path, location: str) -> None:
        self._location = location
        try:
            with path.open("rb") as stream:
                if not (header := stream.read(external.ALIGNMENT)):
                    raise FormatError(f"{location} is truncated: it is empty")
                mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise FormatError(f"cannot read {location}: {error.strerror}") from None
        if not header.startswith(external.LITTLE_ENDIAN):
            cause = "has no little-endian mark; it may be encrypted"
            raise FormatError(f"{location} {cause}")
        self._fingerprint = external.fingerprint_in(header)
        self._content = memoryview(mapped)
        self._weights: dict[tuple[int, int], memoryview] = {}
        self._used = 0

    def weight(self, where: Proto) -> memoryview:
        if where.fingerprint != self._fingerprint:
            raise self._of_another_model()
        offset, length, size = where.offset, where.length, len(self._content)
        if not 0 <= offset <= offset + length <= size:
            raise FormatError(
                f"{self._location} is truncated: it has {size} bytes,"
                f" and the weight takes {length} from offset {offset}"
            )
        if (offset, length) not in self._weights:
            # Else a small model could fill the memory with copies of one file.
            self._used += length
            if self._used > size:
                raise FormatError(f"the weights in {self._location} overlap")
            self._weights[offset, length] = self._content[offset : offset + length]
        return self._weights[offset, length]

    def check_complete(self) -> None:
        """Release 0.1 wrote no fingerprint, but its files end with the last weight."""
        if not self._fingerprint and self._location.endswith(".mindir.data"):
            end = max(offset + length for offset, length in self._weights)
            if len(self._content) > end + external.padding_after(end):
                raise self._of_another_model()

    def _of_another_model(self) -> FormatError:
        return FormatError(
            f"{self._location} holds the weights of another model;"
            " it was replaced after this model was written"
        )
