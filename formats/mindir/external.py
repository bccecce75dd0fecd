"""A file of external data: a header, and then each weight's bytes, padded.

MindSpore reads only the first byte of the header, which gives the byte order. This
package ends the header with a fingerprint of the weights, and repeats that in the
model. Comparing the two tells whether the files belong together, at any size.
"""

import hashlib
from collections.abc import Iterable

from ...dialect.tensors import Bytes

ALIGNMENT = 64
"""The size of the header, and what each weight is padded to."""

LITTLE_ENDIAN = b"\1"


_HEADER_START = LITTLE_ENDIAN + b"xdsl-anf sha256".rjust(31, b"\0")


def fingerprint_of(weights: Iterable[Bytes]) -> bytes:
    digest = hashlib.sha256()
    for data in weights:
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.digest()


def header_with(fingerprint: bytes) -> bytes:
    return _HEADER_START + fingerprint


def fingerprint_in(header: bytes) -> bytes:
    """Empty if the header has none, like those that MindSpore writes."""
    is_marked = header.startswith(_HEADER_START)
    return header[len(_HEADER_START) : ALIGNMENT] if is_marked else b""


def padding_after(size: int) -> int:
    return -size % ALIGNMENT
