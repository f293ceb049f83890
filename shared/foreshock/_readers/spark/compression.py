"""Spark's four codecs, in the framing of its Java libraries. A stream that is cut ends at its last whole block."""

from __future__ import annotations

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from foreshock._readers.scanning.files import File, library
from foreshock.errors import ForeshockError

_EXTRA = "spark"
_MOST_BLOCK_BYTES = 64 << 20
_LZ4, _LZF, _SNAPPY, _ZSTD = b"LZ4Block", b"ZV", b"\x82SNAPPY\x00", b"\x28\xb5\x2f\xfd"
_LZ4_HEADER = struct.Struct("<8sBIII")
_LZ4_STORED = 0x10

Codec = Callable[[IO[bytes]], Iterator[bytes]]


def codec_of(file: File) -> Codec | None:
    codecs = {_LZ4: _lz4, _LZF + b"\0": _lzf, _LZF + b"\1": _lzf, _SNAPPY: _snappy, _ZSTD: _zstd}
    return next((codec for magic, codec in codecs.items() if file.head_bytes.startswith(magic)), None)


@contextmanager
def text_of(file: File) -> Iterator[IO[str]]:
    if codec := codec_of(file):
        with file.open() as stream:
            yield io.TextIOWrapper(io.BufferedReader(_Blocks(codec(stream))), "utf-8", "replace", newline="\n")
    else:
        with file.lines() as lines:
            yield lines


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._left = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(left))
        buffer[:size], self._left = left[:size], left[size:]
        return size


def _damaged(codec: str, cause: object) -> ForeshockError:
    return ForeshockError(f"its {codec} data is damaged: {cause}")


def _bounded(size: int, codec: str) -> int:
    if size > _MOST_BLOCK_BYTES:
        raise _damaged(codec, f"a block claims more than {_MOST_BLOCK_BYTES >> 20} MB")
    return size


def _zstd(stream: IO[bytes]) -> Iterator[bytes]:
    zstandard = library("zstandard", _EXTRA)
    reader = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
    try:
        yield from iter(lambda: reader.read(1 << 16), b"")
    except zstandard.ZstdError as error:
        raise _damaged("zstd", error) from None


def _lz4(stream: IO[bytes]) -> Iterator[bytes]:
    cramjam = library("cramjam", _EXTRA)
    while len(header := stream.read(_LZ4_HEADER.size)) == _LZ4_HEADER.size:
        magic, method, packed, size, _ = _LZ4_HEADER.unpack(header)
        if magic != _LZ4:
            raise _damaged("lz4", "a block has no header")
        if len(block := stream.read(_bounded(packed, "lz4"))) < packed:
            return
        try:
            is_stored = method & 0xF0 == _LZ4_STORED
            yield block if is_stored else bytes(cramjam.lz4.decompress_block(block, output_len=_bounded(size, "lz4")))
        except cramjam.DecompressionError as error:
            raise _damaged("lz4", error) from None


def _snappy(stream: IO[bytes]) -> Iterator[bytes]:
    cramjam = library("cramjam", _EXTRA)
    while len(header := stream.read(4)) == 4:
        if header == _SNAPPY[:4]:
            stream.read(12)  # The rest of the magic, and two version numbers.
            continue
        packed = _bounded(int.from_bytes(header, "big"), "snappy")
        if len(block := stream.read(packed)) < packed:
            return
        try:
            _bounded(cramjam.snappy.decompress_raw_len(block), "snappy")
            yield bytes(cramjam.snappy.decompress_raw(block))
        except cramjam.DecompressionError as error:
            raise _damaged("snappy", error) from None


def _lzf(stream: IO[bytes]) -> Iterator[bytes]:
    while len(header := stream.read(5)) == 5:
        if not header.startswith(_LZF):
            raise _damaged("lzf", "a block has no header")
        is_packed, size = header[2], int.from_bytes(header[3:], "big")
        unpacked_size = int.from_bytes(stream.read(2), "big") if is_packed else size
        if len(block := stream.read(size)) < size:
            return
        block = _lzf_unpacked(block) if is_packed else block
        if len(block) != unpacked_size:
            raise _damaged("lzf", "a block has the wrong size")
        yield block


def _lzf_unpacked(block: bytes) -> bytes:
    """Our own, as Python's LZF library has no wheels, and would make the extra need a compiler."""
    out, at = bytearray(), 0
    while at < len(block) - 1:
        control = block[at]
        if control < 32:
            out += block[at + 1 : at + control + 2]
            at += control + 2
            continue
        is_long = control >> 5 == 7
        length = (control >> 5) + 2 + (block[at + 1] if is_long else 0)
        at += 2 + is_long
        back = ((control & 31) << 8) + int.from_bytes(block[at - 1 : at], "big") + 1
        if back > len(out):
            raise _damaged("lzf", "a block refers to bytes before its start")
        copied = out[len(out) - back : len(out) - back + length]
        out += copied if back >= length else (copied * (length // back + 1))[:length]
    return bytes(out)
