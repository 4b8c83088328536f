"""Raw messages out of MCAP and sqlite files, one at a time."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import struct
from pathlib import Path
from typing import Iterator, NamedTuple

from mcap import records
from mcap.exceptions import EndOfFile, RecordLengthLimitExceeded
from mcap.stream_reader import CRCValidationError, StreamReader, breakup_chunk

from go2_policy.errors import Go2Error
from go2_policy.logs.messages import FORMAT_VERSION, METADATA

MCAP_MAGIC, SQLITE_MAGIC = b"\x89MCAP0\r\n", b"SQLite format 3\0"
MAX_CHUNK_BYTES = 1 << 29


class Raw(NamedTuple):
    topic: str
    type: str
    time_ns: int
    payload: bytes


def _chunk_records(chunk: records.Chunk) -> list[records.McapRecord]:
    if chunk.uncompressed_size > MAX_CHUNK_BYTES:
        raise ValueError(f"a chunk is over the limit of {MAX_CHUNK_BYTES >> 20} MiB")
    return breakup_chunk(chunk, validate_crc=True)


def _mcap_records(path: Path, notes: list[str]) -> Iterator[records.McapRecord]:
    """From the start, since a file that was cut off has no index. A damaged chunk costs only itself."""
    size, messages, skipped = os.path.getsize(path), 0, False
    with open(path, "rb") as file:
        try:
            reader = StreamReader(file, emit_chunks=True, validate_crcs=True, record_size_limit=size)
            for record in reader.records:
                if isinstance(record, records.Statistics) and record.message_count > messages and not skipped:
                    raise ValueError(f"{record.message_count - messages} messages are missing")
                try:
                    inside = _chunk_records(record) if isinstance(record, records.Chunk) else [record]
                except Exception as error:  # mcap passes on struct's, zstandard's and lz4's.
                    notes.append(f"{path.name} is damaged near byte {file.tell()}: {error}")
                    skipped, inside = True, []
                messages += sum(isinstance(each, records.Message) for each in inside)
                yield from inside
        except CRCValidationError:  # Of the whole file, so all of it has been read.
            notes += [] if skipped else [f"{path.name} is damaged: its checksum is wrong"]
        except Exception as error:
            cut = isinstance(error, (EndOfFile, RecordLengthLimitExceeded, struct.error)) or not file.read(1)
            notes.append(
                f"{path.name} is {'cut off' if cut else f'damaged ({error})'}, and was read that far"
            )


def read_mcap(path: Path, notes: list[str], about: dict[str, str]) -> Iterator[Raw]:
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    for record in _mcap_records(path, notes):
        if isinstance(record, records.Message) and record.channel_id in channels:
            yield Raw(*channels[record.channel_id], record.log_time, record.data)
        elif isinstance(record, records.Schema):
            types[record.id] = record.name
        elif isinstance(record, records.Channel):
            channels[record.id] = record.topic, types.get(record.schema_id, "")
        elif isinstance(record, records.Metadata) and record.name == METADATA:
            about.update(record.metadata)
            version = about.get("format_version", "")
            if not version.isdecimal() or int(version) > FORMAT_VERSION:
                raise Go2Error(
                    f"{path}: format version {version} is newer than this go2-stack reads: upgrade it"
                )


def read_sqlite(path: Path) -> Iterator[Raw]:
    query = (
        "SELECT name, type, timestamp, data FROM messages JOIN topics ON topic_id = topics.id "
        "WHERE type LIKE 'unitree_go/%' ORDER BY timestamp, messages.id"
    )
    # A bag whose recorder was killed still has part of itself in a write-ahead log.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with contextlib.closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as bag:
            yield from map(Raw._make, bag.execute(query))
    except sqlite3.Error as error:
        raise Go2Error(f"{path} is not a readable ros2 bag: {error}") from None
