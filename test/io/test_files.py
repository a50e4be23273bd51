import laspy
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from pypcd4 import Encoding, PointCloud

from fspc_ros.errors import InputError
from fspc_ros.io.files import FORMATS, read_cloud, read_points, write_cloud

UTM = np.array([[512_345.678, 5_403_210.987, 312.001], [512_346.001, 5_403_299.5, -3.25]])
COLORS = np.array([[200, 30, 31], [0, 255, 1]], np.uint8)
ROWS = [[1.5, -2.25, 3.0], [4.0, 5.5, 6.125]]
PCD = "VERSION .5\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
PCD += "WIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA ascii\n"


@pytest.mark.parametrize("suffix", [".ply", ".las", ".LAZ"])
def test_map_coordinates_colours_and_fields_survive(tmp_path, suffix):
    path = tmp_path / "new" / f"a{suffix}"
    write_cloud(
        path, UTM, COLORS, {"object_id": np.array([-1, 7]), "intensity": np.array([3.0, 9])}
    )
    cloud = read_cloud(path)
    assert_allclose(cloud.xyz, UTM, rtol=0, atol=1e-8)
    assert_array_equal(cloud.colors, COLORS)
    assert cloud.fields["object_id"].tolist() == [-1, 7]
    assert cloud.fields["intensity"].tolist() == [3, 9]


@pytest.mark.parametrize("suffix", [".ply", ".las"])
def test_no_points_is_a_cloud_too(tmp_path, suffix):
    write_cloud(tmp_path / f"a{suffix}", np.empty((0, 3)))
    assert read_cloud(tmp_path / f"a{suffix}").xyz.shape == (0, 3)


def test_las_keeps_the_grid_and_coordinate_system_of_its_source(tmp_path):
    header = laspy.LasHeader(version="1.2", point_format=1)
    header.scales, header.offsets = np.full(3, 0.00025), np.array([512_000.1, 5_403_000.3, 0])
    header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr('PROJCS["UTM 32N"]'))
    las = laspy.LasData(header)
    las.x, las.y, las.z = UTM.T
    las.classification = [2, 6]
    las.write(tmp_path / "a.las")
    cloud = read_cloud(tmp_path / "a.las")
    write_cloud(tmp_path / "b.laz", cloud.xyz, fields=cloud.fields, like=tmp_path / "a.las")
    copy = laspy.read(tmp_path / "b.laz")
    assert_array_equal(copy.points.array, las.points.array)
    assert copy.header.vlrs[0].string == 'PROJCS["UTM 32N"]'


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.las").write_text("old")
    with pytest.raises(InputError, match="classification"):
        write_cloud(tmp_path / "a.las", UTM, fields={"classification": np.array([-1, 2])})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_an_organised_pcd_keeps_its_rows_and_gaps(tmp_path, encoding):
    xyz = np.ones((20, 30, 3), np.float32)
    xyz[1, 1] = np.nan
    columns = [*xyz.reshape(-1, 3).T, np.full(600, 0xFFC81E1F, np.uint32)]
    cloud = PointCloud.from_points(columns, ("x", "y", "z", "rgba"), [c.dtype for c in columns])
    cloud.metadata.height, cloud.metadata.width = 20, 30
    cloud.save(tmp_path / "a.pcd", encoding)
    assert_array_equal(read_points(tmp_path / "a.pcd"), xyz)
    assert read_cloud(tmp_path / "a.pcd").colors[0].tolist() == [200, 30, 31]


@pytest.mark.parametrize("color", ["13114911", "1.83779047e-38"])
def test_text_pcd_keeps_every_digit_and_either_spelling_of_colour(tmp_path, color):
    rows = "".join(f"{x}  {y}\t{z} {color} \n" for x, y, z in UTM)
    (tmp_path / "a.pcd").write_text(PCD + rows, newline="\r\n")
    cloud = read_cloud(tmp_path / "a.pcd")
    assert_array_equal(cloud.xyz, UTM)
    assert cloud.colors[0].tolist() == [200, 30, 31]


@pytest.mark.parametrize(
    "text",
    [
        "1.5 -2.25 3\n4 5.5 6.125",
        "# by a scanner\n\n  1.5\t-2.25   3 \n\n4 5.5 6.125\n",
        "x,y,z\r\n1.5 , -2.25 , 3\r\n,,\r\n4,5.5,6.125\r\n",
        '"X","Y","Z"\n"1.5","-2.25","3"\n"4","5.5","6.125"\n',
        "Survey;;\nX;Y;Z\n1,5;-2,25;3\n4;5,5;6,125\n",
        "1,5 -2,25 3\n4 5,5 6,125\n",
        'x,y,z\n"1,5","-2,25",3\n4,"5,5","6,125"\n',
        "//X,Y,Z,R,G,B\n1.5,-2.25,3,1,2,3\n4,5.5,6.125,1,2,3\n",
        ",z,name,x,y,t\n0,3,a,1.5,-2.25,1\n1,6.125,b,4,5.5,\n",
        "x (mm) y (mm) z (mm)\n1500 -2250 3000\n4000 5500 6125\n",
        "id,Northing,Easting,Elevation\n1,-2.25,1.5,3\n2,5.5,4,6.125\n",
        "intensity,Points:0,Points:1,Points:2\n9,1.5,\u22122.25,3\n9,4,5.5,6.125\n",
        ",0,1,2\n0,1.5,-2.25,3\n1,4,5.5,6.125\n",
        "x,y,z\n1.5,-2.25,3\nx,y,z\n4,5.5,6.125\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert_allclose(read_cloud(tmp_path / "a.csv").xyz, ROWS)


@pytest.mark.parametrize("row", [0, 1])
@pytest.mark.parametrize("cell", ["#N/A", "#DIV/0!", "#VALUE!", "#NAME?"])
def test_a_spreadsheets_error_for_x_is_no_comment(tmp_path, cell, row):
    lines = ["1,2,3", "4,5,6"]
    lines.insert(row, f"{cell},8,9")
    (path := tmp_path / "a.csv").write_text("\n".join(["#X,Y,Z", *lines]))
    if cell == "#N/A":
        assert_array_equal(read_cloud(path).xyz[row], [np.nan, 8, 9])
    else:
        with pytest.raises(InputError, match=f"line {row + 2} has '{cell[:4]}"):
            read_cloud(path)


def test_pts_of_two_scans(tmp_path):
    (tmp_path / "a.pts").write_text("1\n1.5 -2.25 3 -900 200 30 31\n1\n4 5.5 6.125 12 0 255 1\n")
    cloud = read_cloud(tmp_path / "a.pts")
    assert_array_equal(cloud.xyz, ROWS)
    assert_array_equal(cloud.colors, COLORS)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xyz", "1 2 3\n\n4 five 6\n", "line 3 .*4 five 6"),
        ("a.xyz", "1 two 3\n4 5 6\n", "line 1 has 'two'"),
        ("a.xyz", "1 2 3\n4 5\n", "line 2"),
        ("a.csv", "a,b,c\n1,2,3\n", "needs the columns x, y and z, but has: a, b, c"),
        ("a.csv", "x,y\n1,2\n", "three numbers"),
        ("a.csv", "x,y,z\n1,5,2,5,3,5\n", "6 values"),
        ("a.csv", "x;y;z\n1,234;2.5;3\n", "both"),
        ("a.pts", "5\n1 2 3\n", "promises 5 points"),
        ("a.pcd", PCD + "1 2 3 0\n", "promises 2 points"),
        ("a.pcd", PCD.replace("POINTS 2", "POINTS 9000000000"), "limit"),
        ("a.ply", "", "empty"),
        ("a.e57", "ASTM", "suffix"),
    ],
)
def test_a_file_that_cannot_be_used_names_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_cloud(tmp_path / name)


@pytest.mark.parametrize("suffix", FORMATS)
def test_noise_is_refused_in_every_format(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_bytes(np.random.default_rng(0).bytes(2000))
    with pytest.raises(InputError, match="cannot read"):
        read_cloud(tmp_path / f"a{suffix}")


@pytest.mark.parametrize("suffix", [".ply", ".las", ".laz"])
def test_half_a_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_cloud(path, np.random.default_rng(0).random((500, 3)))
    path.write_bytes(path.read_bytes()[:-1500])
    with pytest.raises(InputError, match="cannot read"):
        read_cloud(path)


def test_arrays(tmp_path, points):
    path = tmp_path / "a.npy"
    np.save(path, points)
    assert_array_equal(read_points(path), points)
    np.save(path, np.rec.fromarrays([[5, 6], *UTM.T], names="label,x,y,z"))
    assert_array_equal(read_points(path), UTM)
    assert read_cloud(path).fields["label"].tolist() == [5, 6]
    for array, cause in [(np.zeros((3, 500)), r"\(3, 500\)"), (np.array([{}]), "objects")]:
        np.save(path, array)
        with pytest.raises(InputError, match=cause):
            read_cloud(path)


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".stl", ".off", ".glb"])
def test_a_mesh_is_sampled_over_its_faces(tmp_path, suffix):
    trimesh.creation.box((2, 2, 2)).export(tmp_path / f"a{suffix}")
    xyz = read_points(tmp_path / f"a{suffix}")
    assert_allclose(np.abs(xyz).max(axis=1), 1, atol=1e-6)
    assert (xyz[:, 2] > 0.9999).mean() == pytest.approx(1 / 6, abs=0.01)


def test_a_file_that_cannot_be_written_is_named_and_not_its_draft(tmp_path):
    (tmp_path / "a.ply").mkdir()
    with pytest.raises(InputError) as refusal:
        write_cloud(tmp_path / "a.ply", np.eye(3))
    assert str(refusal.value) == f"cannot write {tmp_path / 'a.ply'}: Is a directory"
