"""LAS and its compressed form, LAZ."""

import struct
from io import BytesIO
from pathlib import Path

import laspy
import numpy as np
from lazrs import LazrsError

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import MAX_FILE_POINTS, Cloud, check_size, cloud_from_columns
from fspc_ros.io.formats.common import LABELLED_MARK, check_whole

_POINTS_PER_STEP = 2_000_000
_SOFTWARE = slice(58, 90)  # of the file's bytes
_TO_ASCII = bytes(range(128)) + b"?" * 128


def read(path: Path) -> Cloud:
    with _open(path) as reader:
        header = reader.header
        check_size(header.point_count, MAX_FILE_POINTS)
        if header.are_points_compressed and header.point_count:
            records = _unpack(reader, path)
        else:
            room = path.stat().st_size - header.offset_to_point_data
            check_whole(header.point_count, room // header.point_format.size)
            dtype, start = header.point_format.dtype(), header.offset_to_point_data
            records = np.fromfile(path, dtype, header.point_count, offset=start)
    las = laspy.ScaleAwarePointRecord(records, header.point_format, header.scales, header.offsets)
    # X, Y and Z are the stored integers; x, y and z are scaled.
    names = [*"xyz", *list(header.point_format.dimension_names)[3:]]
    columns = {name: np.asarray(las[name]) for name in names}
    return cloud_from_columns({name: c for name, c in columns.items() if c.ndim == 1})


def _open(path: Path) -> laspy.LasReader:
    """With the header's text made ASCII: laspy fails to read some other text, and to write any."""
    file = BytesIO(path.read_bytes())
    with file.getbuffer() as data:
        if data[:4] != b"LASF":
            raise InputError("it has no LAS header")
        check_whole(227, len(data), "bytes")
        at, points_start, records = struct.unpack_from("<HII", data, 94)
        check_whole(points_start, len(data), "bytes")
        if data[25] >= 4 and not any(data[247:255]):  # Some fill in only the older point count.
            data[247:251] = data[107:111]
        texts = [(26, 64)]  # (start, length) of the system's and the software's names
        for _ in range(records):
            if at + 54 > points_start:
                raise InputError("it is damaged: its header's records run into its points")
            user, kind, length = struct.unpack_from("<16sHH", data, at + 2)
            texts += [(at + 2, 16), (at + 22, 32)]
            if user.startswith(b"LASF_Spec") and kind == 4:  # It describes the extra fields.
                for field in range(at + 54, at + 54 + length, 192):
                    texts += [(field + 4, 32), (field + 160, 32)]
            at += 54 + length
        for start, length in texts:
            data[start : start + length] = bytes(data[start : start + length]).translate(_TO_ASCII)
    return laspy.LasReader(file, read_evlrs=False)


def _unpack(reader: laspy.LasReader, path: Path) -> np.ndarray:
    size = path.stat().st_size
    (laszip,) = reader.header.vlrs.get("LasZipVlr")
    if laszip.record_data[0] == 1:
        # LASzip 1 wrote no chunks and a chunk size of 0, at which lazrs panics. It is one chunk.
        record, chunk_size = laszip.record_data, struct.pack("<I", reader.header.point_count)
        laszip.record_data = record[:12] + chunk_size + record[16:]
        reader.laz_backend = laspy.LazBackend.Lazrs
    else:
        (chunk_table,) = np.fromfile(path, "<i8", 1, offset=reader.header.offset_to_point_data)
        check_whole(int(chunk_table) + 8, size, "bytes")
    records = bytearray()
    try:
        # In steps, as the file's size does not tell how many points it holds.
        for step in reader.chunk_iterator(min(size, _POINTS_PER_STEP)):
            records += step.memoryview()
    except LazrsError as error:
        if "failed to fill whole buffer" in str(error):
            raise InputError("it is cut short: its header promises more points") from error
        raise
    return np.frombuffer(records, reader.header.point_format.dtype())


def is_labelled(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_SOFTWARE.stop)[_SOFTWARE].rstrip(b"\0") == LABELLED_MARK.encode()


def write(path: Path, cloud: Cloud, labelled: bool, like: Path | None) -> None:
    """Write the finite points. A LAS file `like` lends its grid and coordinate system."""
    finite = np.isfinite(cloud.xyz).all(axis=1)
    xyz = cloud.xyz[finite].astype(np.float64)
    like = like if like and like.suffix.lower() in (".las", ".laz") else None
    header = _header_of(like) if like else _new_header(xyz, cloud.colors is not None)
    header.generating_software = LABELLED_MARK if labelled else "fspc_ros"
    known = set(header.point_format.dimension_names)
    fields = {_short(name): values[finite] for name, values in cloud.fields.items()}
    header.add_extra_dims(
        [laspy.ExtraBytesParams(name, v.dtype) for name, v in fields.items() if name not in known]
    )
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(xyz), header=header))
    las.x, las.y, las.z = xyz.T
    if cloud.colors is not None and "red" in known:
        las.red, las.green, las.blue = cloud.colors[finite].T.astype(np.uint16) * 257
    for name, values in fields.items():
        las[name] = _fitted(values, header.point_format.dimension_by_name(name))
    las.write(path)


def _short(name: str) -> str:
    """A field's name has 32 bytes."""
    return name.encode()[:32].decode(errors="ignore")


def _header_of(path: Path) -> laspy.LasHeader:
    with _open(path) as reader:
        reader.read_evlrs()
    header = reader.header
    # laspy writes no LAS 1.0, and no point format in a version that is older than it.
    oldest = laspy.LasHeader(point_format=header.point_format.id).version
    header.version = max(header.version, oldest)
    for records in filter(None, (header.vlrs, header.evlrs)):
        # The indexes of COPC and LAStools point into the bytes of the old file.
        records[:] = [r for r in records if r.user_id != "copc" and not _is_lax(r)]
    for record in header.evlrs or ():
        if isinstance(record.description, bytes):
            record._description = record.description.translate(_TO_ASCII)
    return header


def _is_lax(record: laspy.VLR) -> bool:
    return (record.user_id, record.record_id) == ("LAStools", 30)


def _new_header(xyz: np.ndarray, colored: bool) -> laspy.LasHeader:
    """With the coarsest decimal grid that holds every point, or the finest that int32 allows."""
    header = laspy.LasHeader(version="1.4", point_format=7 if colored else 6)
    header.offsets = np.floor(xyz.min(axis=0)) if len(xyz) else np.zeros(3)
    local = xyz - header.offsets
    for scale in 10.0 ** -np.arange(2, 8):
        steps = local / scale
        if (
            steps.max(initial=0) > 2e8
            or np.abs(steps - np.rint(steps)).max(initial=0) * scale < 1e-8
        ):
            break
    header.scales = np.full(3, scale)
    return header


def _fitted(values: np.ndarray, dimension: laspy.DimensionInfo) -> np.ndarray:
    """LAS fixes the type of fields such as intensity, and would wrap a value that is outside it."""
    if dimension.kind == laspy.DimensionKind.FloatingPoint or not dimension.is_standard:
        return values
    if not ((values >= dimension.min) & (values <= dimension.max) & (values % 1 == 0)).all():
        raise InputError(
            f"LAS holds {dimension.name} as whole numbers from {dimension.min} to "
            f"{dimension.max}, which these values are not: write a PLY file"
        )
    return values.astype(dimension.dtype or np.uint8)
