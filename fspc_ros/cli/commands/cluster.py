"""`fspc cluster`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from fspc_ros.cli import options, scan_options
from fspc_ros.cli.options import given


def command(
    scans: scan_options.Scans,
    algorithm: Annotated[
        Literal["kmeans", "gmm"], typer.Option(help="K-means, or a Gaussian mixture.")
    ] = "gmm",
    space: Annotated[
        Literal["raw", "normalised", "pca"], typer.Option(help="What is done to the features.")
    ] = "normalised",
    geometry: Annotated[bool, typer.Option(help="Use normals and curvature too.")] = False,
    clusters: Annotated[
        int | None, typer.Option(metavar="K", help="Their number.  [default: by --criterion]")
    ] = None,
    criterion: Annotated[
        Literal["silhouette", "homogeneity"], typer.Option(help="Homogeneity needs labels.")
    ] = "silhouette",
    split: Annotated[
        float | None, typer.Option(metavar="M", help="Cut clusters at gaps wider than this.")
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Score every algorithm and kind of features.")
    ] = False,
    labelled: options.Labelled = None,
    picture: options.Picture = None,
    report: options.Report = None,
    as_json: options.Json = False,
    unit: options.Unit = "m",
    label_field: scan_options.LabelField = None,
    voxel_size: scan_options.VoxelSize = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Voxels to fit on.  [default: 4000]")
    ] = None,
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Cluster the points of each room, and score the clusters beside our segmenter's.

    The scores are means over the rooms, against classes and instances where the rooms have them.
    """
    from fspc_ros.cli.batch import Batch
    from fspc_ros.cli.console import print_table, track
    from fspc_ros.cli.outputs.objects import common_root
    from fspc_ros.cli.outputs.points import ScanOutputs
    from fspc_ros.config.semantics import ClusterSettings
    from fspc_ros.evaluation.points.cluster_report import cluster_report, tables
    from fspc_ros.evaluation.points.clusters import ClusterStudy
    from fspc_ros.io.files import declared_up
    from fspc_ros.semantics.dataset import find_rooms, read_source

    chosen = given(clusters=clusters, split=split, voxel_size=voxel_size, sample=sample, seed=seed)
    settings = ClusterSettings(
        algorithm=algorithm, space=space, geometry=geometry, criterion=criterion, **chosen
    )
    paths = find_rooms(scans)
    outputs = ScanOutputs(labelled, picture, report, common_root(paths))
    outputs.check(paths, force)
    study = ClusterStudy(settings, compare)

    def cluster(path: Path) -> None:
        source = read_source(path, label_field)
        clustering = study.add(source.room(unit))
        outputs.write(source, {"cluster": clustering.clusters}, {}, declared_up(path) or (0, 0, 1))

    batch = Batch()
    batch.map(cluster, track(paths, "Rooms"))
    if report:
        cluster_report(study).save(report)
    if as_json:
        print(json.dumps(study.means()))
    else:
        for table in tables(study):
            print_table(*table)
    batch.finish()
