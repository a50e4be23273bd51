"""Bags as recorders leave them: reindexed, killed, split and compressed."""

import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
import zstandard
from mcap.writer import CompressionType, IndexType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2

from fspc_ros.errors import InputError
from fspc_ros.io.sources import count_scans, scans

CLOUD = "sensor_msgs/msg/PointCloud2"
ALL = list(range(20))


@pytest.fixture(scope="module")
def messages(ros2):
    clouds = (ros2.cloud(np.full((500, 3), 1.0 + i), stamp=i) for i in ALL)
    return [bytes(ros2.store.serialize_cdr(cloud, CLOUD)) for cloud in clouds]


@pytest.fixture
def record(ros2, messages, tmp_path):
    def write(plugin="MCAP", mode="NONE", name="run", numbers=ALL):
        writer = rosbag2.Writer(
            tmp_path / name, version=8, storage_plugin=rosbag2.StoragePlugin[plugin]
        )
        writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
        with writer:
            connection = writer.add_connection("/points", CLOUD, typestore=ros2.store)
            for number in numbers:
                writer.write(connection, number * 10**9, messages[number])
        return next((tmp_path / name).glob(f"{name}.*"))

    return write


def write_mcap(path, messages, **options):
    with path.open("wb") as file:
        writer = McapWriter(file, chunk_size=10_000, **options)
        writer.start("ros2")
        writer.register_channel("/own", "cdr", writer.register_schema("my/msg/Own", "unknown", b""))
        channel = writer.register_channel("/points", "cdr", writer.register_schema(CLOUD, "", b""))
        for number, data in enumerate(messages):
            writer.add_message(channel, number * 10**9, data, 0)
        writer.finish()
    return path


def stamps(path):
    found = list(scans(path))
    assert all((scan.xyz == 1 + scan.stamp).all() for scan in found)
    return [scan.stamp for scan in found]


@pytest.mark.parametrize("plugin", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("mode", ["NONE", "MESSAGE", "FILE"])
def test_a_bag_reads_by_folder_or_file_whatever_its_metadata_says(record, plugin, mode):
    file = record(plugin, mode)
    assert stamps(file) == stamps(file.parent) == ALL
    metadata = file.with_name("metadata.yaml")
    text = metadata.read_text()
    reindexed = text.replace(f"identifier: {plugin.lower()}", 'identifier: ""').replace(
        "zstd\n", "\n"
    )
    for wrong in (
        reindexed,
        text.replace("run.", "renamed."),
        text.replace("- run", "- run/run"),
        "",
    ):
        metadata.write_text(wrong)
        assert stamps(file.parent) == ALL


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": CompressionType.LZ4},
        {"compression": CompressionType.NONE},
        {"use_chunking": False},
        {"index_types": IndexType.CHUNK},
        {"index_types": IndexType.NONE, "use_statistics": False, "repeat_schemas": False},
    ],
)
@pytest.mark.parametrize("padding", [0, 4096])
def test_mcap_is_read_whole_and_if_killed_as_far_as_it_goes(
    tmp_path, messages, caplog, options, padding
):
    path = write_mcap(tmp_path / "a.mcap", messages, **options)
    assert stamps(path) == ALL
    assert not caplog.text
    data = path.read_bytes()
    # A power cut can leave zeros; unpacked data has no checksum to tell them by.
    is_packed = options.get("use_chunking", True) and "compression" not in options
    path.write_bytes(data[: len(data) // 2] + bytes(padding * is_packed))
    count = count_scans(path)
    assert 6 <= count < 20
    assert stamps(path) == ALL[:count]
    assert caplog.text.count("cut short") == 1


def test_a_cut_chunk_takes_no_memory_for_what_it_claims(tmp_path, messages):
    path = write_mcap(tmp_path / "a.mcap", messages)
    chunk = struct.pack("<BQ3QIIQ", 6, 2**30 + 40, 0, 0, 2**30, 0, 0, 2**30)
    data = path.read_bytes()
    path.write_bytes(data[: 17 + int.from_bytes(data[9:17], "little")] + chunk + b"half")
    tracemalloc.start()
    with pytest.raises(InputError, match="cut short before its first"):
        stamps(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_a_killed_split_recording_is_one_bag(record, tmp_path, caplog):
    (folder := tmp_path / "day" / "drive").mkdir(parents=True)
    for index in range(11):
        record(name=f"part{index}", numbers=[index]).rename(folder / f"drive_{index}.mcap")
    first = folder / "drive_0.mcap"
    first.with_suffix(".mcap.zstd").write_bytes(zstandard.compress(first.read_bytes()))
    first.rename(folder / "recovered.mcap")
    (folder / "drive_11.mcap").touch()
    assert count_scans(folder) == 11
    assert stamps(folder.parent) == ALL[:11]
    assert "drive_11.mcap: it is empty" in caplog.text


def test_sqlite_keeps_what_a_killed_recorder_left_in_its_log(record, messages, tmp_path):
    file = record("SQLITE3", numbers=ALL[:19])
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("INSERT INTO messages VALUES (99, 1, 19000000000, ?)", [messages[19]])
        database.execute("UPDATE message_definitions SET encoding = 'unknown'")
        database.commit()
        killed = shutil.copytree(file.parent, tmp_path / "run #2 at 50%")
    assert stamps(killed) == ALL


def test_cut_sqlite_is_read_as_far_as_it_goes(record, caplog):
    file = record("SQLITE3")
    file.write_bytes(file.read_bytes()[: int(0.7 * file.stat().st_size)])
    found = stamps(file)
    assert 8 <= len(found) < 20
    assert found == ALL[: len(found)]
    assert "cut short" in caplog.text


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
@pytest.mark.parametrize("name", ["cut.bag", "killed.bag.active"])
def test_ros1_without_its_index_is_read_as_far_as_it_goes(
    ros1, tmp_path, caplog, compression, name
):
    writer = rosbag1.Writer(path := tmp_path / name)
    writer.chunk_threshold = 10_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        connection = writer.add_connection("/points", CLOUD, typestore=ros1.store)
        for i in ALL:
            cloud = ros1.cloud(np.full((500, 3), 1.0 + i), stamp=i)
            writer.write(connection, i * 10**9, ros1.store.serialize_ros1(cloud, CLOUD))
    data = bytearray(path.read_bytes())
    start = data.index(b"index_pos=") + 10
    end = int.from_bytes(data[start : start + 8], "little")
    if "killed" in name:
        data[start : start + 8] = bytes(8)
    path.write_bytes(data[: end - 150])  # Inside the last chunk, which has two clouds.
    assert stamps(path) == ALL[: 18 if compression else 19]
    assert "cut short" in caplog.text
