"""The data of a model's weights: in its own file, or in others beside it."""

from pathlib import Path

from google.protobuf.message import DecodeError

from ...dialect import TensorAttr
from ...formats.mindir.schema import FormatError, GraphProto, Proto, to_text
from ...formats.mindir.tensors import decode_tensor, decode_tensor_type


class WeightStore:
    """Takes the weights out of the messages of the model at `path`, if it has one."""

    def __init__(self, path: Path | None) -> None:
        self._path = None if path is None else path.resolve()
        self._read: dict[tuple[Path, int, int], bytes] = {}
        self._unread: dict[Path, int] = {}
        self.is_external = False

    def take(self, proto: Proto) -> TensorAttr:
        """Moves the data out of `proto`. Compressed data is unusable, and stays."""
        data = proto.raw_data if proto.HasField("raw_data") else None
        if not data and proto.HasField("external_data"):
            data = self._external(proto.external_data)
        proto.ClearField("external_data")
        if data is None:
            return TensorAttr(decode_tensor_type(proto))
        if proto.compression_type:
            proto.raw_data = data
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

    def _external(self, where: Proto) -> bytes:
        self.is_external = True
        location = to_text(where.location)
        key = (self._locate(location), where.offset, where.length)
        if key not in self._read:
            try:
                self._read[key] = self._read_range(*key, location)
            except OSError as error:
                raise FormatError(f"cannot read {location}: {error.strerror}") from None
        return self._read[key]

    def _read_range(self, file: Path, offset: int, length: int, location: str) -> bytes:
        size = file.stat().st_size
        if not 0 <= offset <= offset + length <= size:
            raise FormatError(
                f"{location} is truncated: it has {size} bytes,"
                f" and the weight takes {length} from offset {offset}"
            )
        # Else a small model could fill the memory with copies of one file.
        self._unread[file] = self._unread.get(file, size) - length
        if self._unread[file] < 0:
            raise FormatError(f"the weights in {location} overlap")
        with file.open("rb") as stream:
            if stream.read(1) != b"\1":
                raise FormatError(
                    f"{location} has no little-endian mark; it may be encrypted"
                )
            stream.seek(offset)
            return stream.read(length)
