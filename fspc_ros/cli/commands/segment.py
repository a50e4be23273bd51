"""`fspc segment`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fspc_ros.cli import options


def command(
    cloud: Annotated[Path, typer.Argument(metavar="INPUT", help="A cloud file or a bag.")],
    labelled: options.Labelled = None,
    picture: options.Picture = None,
    preset: options.Preset = "room",
    as_json: options.Json = False,
    index: Annotated[int, typer.Option(min=0, help="Which of a bag's clouds, from 0.")] = 0,
    topic: options.Topic = None,
    camera_info: options.CameraInfo = None,
    check_gravity: options.CheckGravity = True,
    up: options.Up = None,
    unit: options.Unit = "m",
    min_range: options.MinRange = None,
    max_range: options.MaxRange = None,
    voxel_size: options.VoxelSize = None,
    force: options.Force = False,
) -> None:
    """Cut one cloud into objects without naming them, each in a colour of its own."""
    from fspc_ros.cli.console import box_cells, print_table
    from fspc_ros.cli.inputs.recognition import scans_as_told, segmentation_settings
    from fspc_ros.cli.outputs.objects import Exports
    from fspc_ros.cli.segmenting import nth_scan, segment_scan
    from fspc_ros.io.sources import only_source

    cloud, exports = only_source(cloud), Exports(picture, labelled, force=force)
    exports.check([cloud])
    settings = segmentation_settings(
        preset, min_range=min_range, max_range=max_range, voxel_size=voxel_size
    )
    scan = nth_scan(scans_as_told(cloud, topic, None, up, unit, camera_info, check_gravity), index)
    record = segment_scan(cloud, scan, settings, exports)
    if as_json:
        print(json.dumps(record))
    else:
        objects = record["objects"]
        rows = ((found["id"], *box_cells(found), found["points"]) for found in objects)
        title = f"{cloud}: {len(objects)} object{'s' * (len(objects) != 1)}"
        if scan.frame_id:
            title += f", frame {scan.frame_id}"
        print_table(title, ("id", "centre (m)", "size (m)", "points"), rows)
