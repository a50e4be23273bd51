"""Prepare the meshes of Debian's `sweethome3d-furniture` for the catalogue.

They are by Scopia, Andrew Kator and Jennifer Legaz, Reallusion and BlendSwap's contributors,
collected by eTeks, under CC BY 3.0 and CC0.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.simulation.catalogue import Model, save_meshes
from fspc_ros.simulation.labels import OTHER
from fspc_ros.simulation.mesh import Mesh, bounds, grounded, turned

DEBIAN_FOLDER = Path("/usr/share/sweethome3d/furniture")
MAX_TRIANGLES = 3500

# The first pattern that matches a whole lower-case name gives its kind.
_KINDS = {
    OTHER: r"(deck|beach|relax|ryokan|baby high) chair|football table|pool table|opened .*",
    "armchair": r"(.* )?armchair",
    "stool": r"(bar )?stool|bar chair",
    "chair": r"(.* )?chair( with cushion)?|class seat",
    "ottoman": r"puff|piano bench",
    "bench": r"(concrete |painted )?bench|(wood|little) bank",
    "sofa": r".*(sofa|couch).*",
    "bed": r"(.* )?bed|futon|crib",
    "night_stand": r"bedside table",
    "coffee_table": r"coffee table|children table",
    "desk": r"(wooden )?desk( table)?|workbench|technical table|dressing table",
    "table": r"(.* )?table( with tablecloth| on trestles)?",
    "wall_cabinet": r".*upper.* cabinet",
    "wardrobe": r"wardrobe|cupboard|high cabinet|locked locker",
    "dresser": r"dresser.*|chest",
    "cabinet": r".*cabinet|tv stand|safe",
    "counter": r"island|(double )?vanity",
    "bookshelf": r".*bookcase|.*shelves",
    "door": r"(exterior |screen |double |glass )?door( with panes)?",
    "window": r".*window(?! blind| shutter).*",
    "board": r"white board",
    "picture": r"frame .*",
    "curtain": r"(shower )?curtain",
    "towel": r"towel",
    "radiator": r"radiator",
    "ceiling_light": r"hanging light|(ceiling|pendant|chandelier) lamp|fluorescent .*",
    "toilet": r"toilets unit",
    "sink": r"washbasin|small lavatory",
    "bathtub": r"(island )?bath|corner bathtub",
    "fridge": r".*fridge|refrigerator",
    "washer": r".*washing machine|dryer machine",
    "stove": r"cooker",
    "lamp": r"(desk |little )?lamp",
    "trash_can": r".*trash ?can|dustbin|recycling bin",
    "carton": r"(open )?cardboard box|crate",
    "basket": r".* basket",
    "monitor": r"apple imac.*",
    "television": r"tv( 16.*)?|wall flat tv",
    "laptop": r"laptop|apple ibook",
    "printer": r".*printer.*",
    "microwave": r"microwave|small oven",
    "plant": r"(.* )?plant|cactus|orchids|spathiphyllum|yucca|white lily|tulips|flowers|bonsai.*",
    "bag": r"backpack|handbag|briefcase",
    "suitcase": r"suitcase",
    "shoe": r"sneakers|mocassin|woman shoes|slippers",
    "person": r"(holding |mannequin )?(male|female|boy|girl)",
    "book": r"book",
    "bottle": r"(.* )?bottle|flacon",
    "mug": r"coffee (mug|cup)|cup",
    "cup": r"plastic cup|(beer )?glass",
    "goblet": r"cocktail glass",
    "bowl": r"bowl.*",
    "plate": r"(oval )?plate",
    "vase": r"vase|pottery|old jar",
    "pan": r"large pan",
    "kettle": r"teapot|espresso kettle|boiler",
    "ball": r"basketball|soccer ball",
    "hammer": r"hammer",
    "screwdriver": r"screwdriver",
    "drill": r"drill",
}


def prepare(output: Path, folder: Path = DEBIAN_FOLDER) -> None:
    """Decimate every model of the `.sh3f` libraries in `folder` into one catalogue file."""
    libraries = sorted(folder.glob("*.sh3f"))
    if not libraries:
        raise InputError(f"no .sh3f library in {folder}; install Debian's sweethome3d-furniture")
    save_meshes(output, [model for library in libraries for model in _models(library)])


def _models(library: Path) -> Iterator[Model]:
    with ZipFile(library) as archive:
        entries: dict[str, dict[str, str]] = {}
        listing = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
        for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)", listing, re.MULTILINE):
            entries.setdefault(number, {})[key] = value.strip()
        for entry in entries.values():
            name = entry["name"].lower()
            kind = next((k for k, names in _KINDS.items() if re.fullmatch(names, name)), OTHER)
            mesh = _read_obj(archive.read(entry["model"].lstrip("/")))
            yield Model(kind, name.replace(" ", "_"), grounded(_decimated(_metric(mesh, entry))))


def _read_obj(text: bytes) -> Mesh:
    """Geometry only, and without trimesh, which training machines need not have."""
    vertices: list[list[bytes]] = []
    faces = []
    for line in text.splitlines():
        if line.startswith(b"v "):
            vertices.append(line.split()[1:4])
        elif line.startswith(b"f "):
            ring = [int(corner.partition(b"/")[0]) for corner in line.split()[1:]]
            ring = [i - 1 if i > 0 else i + len(vertices) for i in ring]
            faces += [(ring[0], ring[i], ring[i + 1]) for i in range(1, len(ring) - 1)]
    return np.array(vertices).astype(float)[np.array(faces)]


def _metric(mesh: Mesh, entry: dict[str, str]) -> Mesh:
    """Libraries have y up, and give each model's size in centimetres."""
    if "modelRotation" in entry:
        mesh = mesh @ np.array(entry["modelRotation"].split(), float).reshape(3, 3).T
    mesh = turned(mesh, x=np.pi / 2)
    size = np.array([entry["width"], entry["depth"], entry["height"]], float) / 100
    return mesh * size / np.maximum(np.ptp(bounds(mesh), axis=0), 1e-6)


def _decimated(mesh: Mesh) -> Mesh:
    """Merge the corners within each cell of a grid, which grows until few triangles are left."""
    cell = np.ptp(bounds(mesh), axis=0).max() / 300
    while len(mesh) > MAX_TRIANGLES:
        corners = mesh.reshape(-1, 3)
        cells = ((corners - corners.min(axis=0)) / cell).astype(np.int64)
        _, merged, counts = np.unique(
            cells @ (1, 1 << 10, 1 << 20), return_inverse=True, return_counts=True
        )
        means = np.column_stack([np.bincount(merged, axis) / counts for axis in corners.T])
        faces = np.sort(merged.reshape(-1, 3))
        faces = faces[(faces[:, 0] < faces[:, 1]) & (faces[:, 1] < faces[:, 2])]
        mesh = means[faces[np.unique(faces @ (1, 1 << 21, 1 << 42), return_index=True)[1]]]
        cell *= 1.25
    return mesh
