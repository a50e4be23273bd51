"""Files laid out as other programs write them."""

import json
import struct
import tracemalloc
from pathlib import Path

import laspy
import lzf
import numpy as np
import pytest
import trimesh
from laspy.vlrs.vlrlist import VLRList
from numpy.testing import assert_allclose, assert_array_equal

from fspc_ros.errors import InputError
from fspc_ros.io.files import read_cloud, read_points, write_cloud
from fspc_ros.io.sources import scans
from fspc_ros.training.class_folder import read_object

XYZ = np.array([[0, 0, 0.5], [1, 0, 0.5], [1, 1, 0.5], [0, 1, 0.5], [-1, 0.25, 0.5]], "<f4")
VERTEX = ["element vertex 5", *(f"property float {axis}" for axis in "xyz")]
ROWS = "".join(f"{x} {y} {z}\n" for x, y, z in XYZ)
FORMS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ply(lines, body, form="binary_little_endian", end="\n"):
    header = end.join(["ply", f"format {form} 1.0", *lines, "end_header", ""])
    Path("a.ply").write_bytes(header.encode("latin-1") + body)
    return read_cloud("a.ply")


def packed(form, rows):
    """Rows are (struct codes, values)."""
    if form == "ascii":
        return "".join(" ".join(map(str, values)) + "\n" for _, values in rows).encode()
    return b"".join(struct.pack(FORMS[form] + codes, *values) for codes, values in rows)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_ply_from_pcl(form, end):
    lines = ["comment G\xe9om\xe8tre", "obj_info is_mesh 0", *VERTEX, "property list uint float h"]
    lines += ["property uchar label", "element face 0", "element camera 1", "property float focal"]
    rows = [("3fI2fB", (*point, 2, 8, 9, index)) for index, point in enumerate(XYZ)]
    cloud = ply(lines, packed(form, [*rows, ("f", [1])]) + b"\n", form, end)
    assert_array_equal(cloud.xyz, XYZ)
    assert cloud.faces is None
    assert cloud.fields["label"].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(5))
def test_ply_polygons_of_any_sizes_become_fans(form, seed):
    rng = np.random.default_rng(seed)
    polygons = [rng.permutation(5)[: rng.integers(3, 4 + seed % 3)].tolist() for _ in range(6)]
    lines = ["element material 1", "property int64 id", *VERTEX, "element face 6"]
    lines += ["property uchar flags", "property list uint8 int32 vertex_index"]
    lines += ["property list uchar float texcoord", "element edge 0", "property int vertex1"]
    rows = [("q", [7]), *(("3f", point) for point in XYZ)]
    rows += [(f"BB{len(p)}iB", (1, len(p), *p, 0)) for p in polygons]
    cloud = ply(lines, packed(form, rows), form)
    assert_array_equal(cloud.xyz, XYZ)
    fans = [[p[0], p[i], p[i + 1]] for p in polygons for i in range(1, len(p) - 1)]
    assert cloud.faces.tolist() == fans


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("count", [0, 5])
def test_a_cloud_from_meshlab_has_no_faces_though_it_declares_them(form, count):
    lines = [f"element vertex {count}", *VERTEX[1:], "element face 0"]
    lines += ["property list uchar int vertex_indices"]
    cloud = ply(lines, packed(form, [("3f", point) for point in XYZ[:count]]), form)
    assert_array_equal(cloud.xyz, XYZ[:count])
    assert cloud.faces is None


def test_text_ply_from_windows_with_decimal_commas():
    body = ROWS.replace(".", ",").replace("-1,0", "-nan(ind)").replace("\n", " \r\n\r\n")
    assert_array_equal(ply(VERTEX, body.encode(), "ascii").xyz[3:], [XYZ[3], [np.nan, 0.25, 0.5]])


@pytest.mark.parametrize(
    ("more", "body", "cause"),
    [
        ([], ROWS.replace("\n", " 7\n"), "more values"),
        ([], ROWS.replace("0.25 ", ""), "promises 5 points"),
        ([], ROWS.replace("0.25", "five"), "could not be parsed"),
        (["element face 1", "property list uchar int vertex_indices"], ROWS + "3 0 1 5", "damaged"),
    ],
)
def test_a_ply_that_disagrees_with_its_header_is_refused(more, body, cause):
    with pytest.raises(InputError, match=cause):
        ply(VERTEX + more, body.encode(), "ascii")


def pcd(header, body):
    Path("a.pcd").write_bytes(header.replace(";", "\n").encode() + b"\n" + body)
    return read_cloud("a.pcd")


@pytest.mark.parametrize(
    "header",
    [
        "FIELDS x y z _ i _;SIZE 4 4 4 1 4 1;TYPE F F F U F U;COUNT 1 1 1 0 1 0;WIDTH 5;POINTS 5",
        "# .PCD v.5;COLUMNS x y z i;POINTS 5",
        "FIELDS x y z i;SIZE 4 4 4 4;TYPE F F F F;WIDTH 5;HEIGHT 1",
        "FIELDS x y z x;SIZE 4 4 4 4;TYPE F F F F;COUNT 1 1 1 1;WIDTH 0;HEIGHT 0;POINTS 5",
        "FIELDS x y z Scalar_(m/s);SIZE 4 4 4 4;TYPE F F F F;COUNT 1 1 1 1;WIDTH 5;POINTS 5",
    ],
)
def test_pcd_headers_that_pcl_reads(header):
    body = np.c_[XYZ, np.ones(5, "<f4")].tobytes() + bytes(4096)
    assert_array_equal(pcd(header + ";DATA binary", body).xyz, XYZ)


def test_compressed_pcd_keeps_a_fields_values_with_their_point():
    pairs = np.arange(200, dtype="<f4").reshape(100, 2)
    raw = np.tile(XYZ, (20, 1)).T.tobytes() + pairs.tobytes()
    body = lzf.compress(raw)
    header = "FIELDS x y z h;COUNT 1 1 1 2;POINTS 100;DATA binary_compressed"
    cloud = pcd(header, struct.pack("<II", len(body), len(raw)) + body)
    assert_array_equal(cloud.fields["h__0001"], pairs[:, 1])


@pytest.mark.parametrize("color", ["-3662305", "4291305247", "-1.7e38"])
def test_opaque_colours_in_text_pcd(color):
    bits = np.float32(color).view("u4") if "e" in color else np.uint32(int(color) % 2**32)
    cloud = pcd("FIELDS x y z rgb;POINTS 1;DATA ascii", f"1.#QNAN 2 3 {color}".encode())
    assert cloud.colors.tolist() == [list(int(bits).to_bytes(4, "big")[1:])]
    assert_array_equal(cloud.xyz, [[np.nan, 2, 3]])


@pytest.mark.parametrize(
    "row", ["v {}\n", "vn 0 0 1\nv {}\n", "  v\t{} # a point\r\n", "o part\nv {}\np -1\n"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_obj_without_faces_is_a_cloud(row, encoding):
    Path("a.obj").write_bytes("".join(map(row.format, ROWS.splitlines())).encode(encoding))
    assert_array_equal(read_points("a.obj"), XYZ)


def test_obj_points_keep_their_colours():
    Path("a.obj").write_text("".join(f"v {row} 1 0 0.2\n" for row in ROWS.splitlines()))
    assert read_cloud("a.obj").colors.tolist() == [[255, 0, 51]] * 5


def test_an_obj_from_blender_has_polygons_edges_and_lost_materials():
    vertices = "".join(f"v {row}\n" for row in ROWS.splitlines())
    faces = "vt 0 0\nvn 0 0 1\nusemtl a\nf 1/1/1 2/1/1 3/1/1 4/1/1\nusemtl b\nf 1//1 4//1 5//1\n"
    Path("a.obj").write_text(f"mtllib gone.mtl\no Plane\n{vertices}{faces}l 1 3\n")
    cloud = read_cloud("a.obj")
    assert trimesh.Trimesh(cloud.xyz, cloud.faces).area == pytest.approx(1.5)


def test_an_off_or_glb_without_faces_is_a_cloud():
    Path("a.off").write_text(f"OFF\n5 0 0\n{ROWS}")
    assert_array_equal(read_points("a.off"), XYZ)
    scene = trimesh.Scene()
    moved = trimesh.transformations.translation_matrix((0, 2, 0))
    scene.add_geometry(trimesh.PointCloud(XYZ), transform=moved)
    scene.export("a.glb")
    assert_allclose(read_points("a.glb"), np.add(XYZ, (0, 2, 0)))


def test_a_binary_stl_may_be_padded_and_start_as_text_does():
    data = trimesh.creation.box((1, 2, 3)).export(file_type="stl")
    Path("a.stl").write_bytes(b"solid part".ljust(80) + data[80:] + b"\r\n")
    assert_allclose(np.ptp(read_cloud("a.stl").xyz, axis=0), (1, 2, 3))


def test_gltf_has_y_up_unless_the_user_says_otherwise():
    trimesh.creation.box((0.3, 1.5, 0.5)).export("a.glb")
    assert next(scans("a.glb")).up.tolist() == [0, 1, 0]
    assert np.ptp(read_object(Path("a.glb"))[:, 2]) == pytest.approx(1.5)
    assert np.ptp(read_object(Path("a.glb"), up=(0, 0, 1))[:, 2]) == pytest.approx(0.5)


def test_compressed_gltf_is_refused_by_name():
    text = json.dumps({"extensionsRequired": ["KHR_draco_mesh_compression"]}).encode()
    head = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON")
    Path("a.glb").write_bytes(head + text)
    with pytest.raises(InputError, match="needs KHR_draco"):
        read_cloud("a.glb")


def las(name, header=None):
    data = laspy.LasData(header or laspy.LasHeader(version="1.2", point_format=3))
    data.x, data.y, data.z = XYZ.T
    data.write(name)
    return bytearray(Path(name).read_bytes())


def copy_of(name, data):
    Path(name).write_bytes(data)
    cloud = read_cloud(name)
    assert_allclose(cloud.xyz, XYZ)
    write_cloud("b.laz", cloud.xyz, fields=cloud.fields | {"id": np.arange(5)}, like=Path(name))
    copy = laspy.read("b.laz")
    assert_allclose(copy.xyz, XYZ)
    assert copy.id.tolist() == [0, 1, 2, 3, 4]
    return copy


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
@pytest.mark.parametrize("letters", ["\xe9\xe8".encode("latin-1"), "\xe9".encode()])
def test_las_with_accents_anywhere_in_its_header(name, letters):
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.system_identifier = header.generating_software = "G~~o"
    header.vlrs.append(laspy.VLR("G~~o", 1, "G~~o", b"kept"))
    header.evlrs = VLRList([laspy.VLR("user", 2, "G~~o", b"kept too")])
    header.add_extra_dim(laspy.ExtraBytesParams("G~~o", "f4", "G~~o"))
    copy = copy_of(name, las(name, header).replace(b"G~~o", b"G" + letters + b"o"))
    assert (copy.vlrs[0].record_data, copy.evlrs[0].record_data) == (b"kept", b"kept too")


@pytest.mark.parametrize("minor", [0, 1])
def test_an_old_las_is_copied_as_a_newer_one(minor):
    data = las("a.las")
    data[25] = minor
    assert copy_of("a.las", data).header.version == "1.2"


def test_las_with_only_the_older_point_count():
    data = las("a.las", laspy.LasHeader(version="1.4", point_format=1))
    data[107:111], data[247:255] = struct.pack("<I", 5), bytes(8)
    copy_of("a.las", data)


def test_a_long_fields_name_is_shortened_for_las():
    write_cloud("a.las", XYZ, fields={"scalar_C2M_signed_distances[<0.5]": np.arange(5)})
    assert read_cloud("a.las").fields["scalar_C2M_signed_distances[<0.5"].tolist() == [*range(5)]


def test_a_copy_of_copc_drops_its_index():
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.vlrs.append(laspy.VLR("copc", 1, "", bytes(160)))
    header.evlrs = VLRList([laspy.VLR("copc", 1000, "", bytes(32))])
    copy = copy_of("a.laz", las("a.laz", header))
    assert "copc" not in [record.user_id for record in [*copy.vlrs, *copy.evlrs]]


def test_laz_without_chunks():
    data = las("a.laz")
    record, (start,) = data.find(b"laszip encoded") + 52, struct.unpack_from("<I", data, 96)
    (table,) = struct.unpack_from("<q", data, start)
    data[record], data[record + 12 : record + 16] = 1, bytes(4)
    copy_of("a.laz", data[:start] + data[start + 8 : table])


def test_laz_written_to_a_pipe_has_its_chunk_tables_place_at_the_end():
    data = las("a.laz")
    (start,) = struct.unpack_from("<I", data, 96)
    copy_of("a.laz", data[:start] + b"\xff" * 8 + data[start + 8 :] + data[start : start + 8])


def claiming(name, count):
    """The start of a file of `count` points."""
    if name.endswith((".las", ".laz")):
        data = las(name)
        struct.pack_into("<I", data, 107, count)
        return data
    if name.endswith(".npy"):
        np.save(name, XYZ)
        return Path(name).read_bytes().replace(b"(5, 3), }        ", b"(%d, 3), }" % count)
    vertex = "\n".join(VERTEX).replace("5", str(count))
    fields = f"FIELDS x y z\nPOINTS {count}\nDATA"
    return {
        "a.ply": f"ply\nformat binary_little_endian 1.0\n{vertex}\nend_header\n".encode(),
        "text.ply": f"ply\nformat ascii 1.0\n{vertex}\nend_header\n".encode(),
        "a.pcd": f"{fields} binary\n".encode(),
        "text.pcd": f"{fields} ascii\n".encode(),
        "lzf.pcd": f"{fields} binary_compressed\n".encode() + struct.pack("<II", count, 12 * count),
        "a.stl": struct.pack("<80xI50x", count),
        "a.glb": struct.pack("<4sIII4s", b"glTF", 2, 12 * count, 12 * count, b"JSON"),
        "a.off": f"OFF\n{count} 0 0\n".encode(),
    }[name] + ROWS.encode()


@pytest.mark.parametrize(
    "name",
    [
        "a.las",
        "a.laz",
        "a.npy",
        "a.ply",
        "text.ply",
        "a.pcd",
        "text.pcd",
        "lzf.pcd",
        "a.stl",
        "a.glb",
        "a.off",
    ],
)
def test_a_cut_file_never_takes_the_memory_that_it_claims(name):
    Path(name).write_bytes(claiming(name, 100_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="cut short"):
            read_cloud(name)
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


def test_a_cut_off_mesh_is_refused():
    text = trimesh.creation.box().export(file_type="off")
    Path("a.off").write_text("\n".join(text.strip().splitlines()[:-2]))
    with pytest.raises(InputError, match="cut short"):
        read_cloud("a.off")
