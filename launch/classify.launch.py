"""Start the node `fspc`, and optionally RViz and a recording."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from fspc_ros.ros.runtime.arguments import parameter_arguments

CONFIG = get_package_share_path("fspc_ros") / "config"
SENSORS = sorted(path.stem for path in CONFIG.glob("*.yaml"))

# An argument that is left empty yields to the parameter file, and then to the node's default.
TEXTS = {
    "topic": "PointCloud2, depth Image or compressedDepth topic (default: points).",
    "camera_info_topic": "A depth image's CameraInfo (default: the one that fits).",
    "preset": "Kind of scene: room (default), tabletop or lidar.",
    "bank": "Exemplar bank (default: $ROS_HOME/fspc_ros/bank.db).",
    "model": "Encoder weights from `fspc train` (default: the shipped ones).",
    "min_score": "Below this score, from 0 to 1, an object is unknown (default: 0.5).",
    "fixed_frame": "Frame of the object map, or none (default: map, odom or world).",
    "params_file": f"A YAML file of parameters, or one of: {', '.join(SENSORS)}.",
    "namespace": "Namespace of the nodes.",
    "bag": "A ROS 1 or ROS 2 recording to play into the node.",
}
SWITCHES = {
    "use_sim_time": "Follow /clock, which a bag then publishes.",
    "viewer": "Serve the browser viewer, on loopback only.",
    "rviz": "Open RViz, set up for teaching.",
    "loop": "Play the bag over and over.",
}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in TEXTS.items()
    ] + [
        DeclareLaunchArgument(
            name, default_value="", description=text, choices=["", "true", "false", "True", "False"]
        )
        for name, text in SWITCHES.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations

    def node(package: str, executable: str, parameters: list[str], *more: str, **options) -> Node:
        values = {name: _value(name, given[name]) for name in filter(given.get, parameters)}
        return Node(
            package=package,
            executable=executable,
            namespace=given["namespace"] or None,
            ros_arguments=[*more, *parameter_arguments(values)],
            output="screen",
            **options,
        )

    shared = ["topic", "camera_info_topic", "use_sim_time"]
    parameters = [*shared, "preset", "bank", "model", "min_score", "fixed_frame", "viewer"]
    file = ["--params-file", _locate(given["params_file"])] if given["params_file"] else []
    # A replay is pointless without the node, but a robot's launch must outlive it.
    on_exit = Shutdown() if given["bag"] else None
    nodes = [node("fspc_ros", "classify", parameters, *file, on_exit=on_exit)]
    if given["bag"]:
        parameters, listener = [*shared, "bag", "loop"], ["-p", "listener:=fspc"]
        nodes.append(node("fspc_ros", "replay", parameters, *listener, on_exit=_end_if_failed))
    if given["rviz"].lower() == "true":
        frame = given["fixed_frame"].lstrip("/")
        options = [
            "-d",
            str(CONFIG / "fspc.rviz"),
            "-f",
            frame if frame not in ("", "none") else "map",
        ]
        nodes.append(node("rviz2", "rviz2", ["use_sim_time"], arguments=options))
    return nodes


def _value(name: str, text: str) -> bool | float | str:
    if name in SWITCHES:
        return text.lower() == "true"
    return float(text) if name == "min_score" else text


def _end_if_failed(event: ProcessExited, context: LaunchContext) -> None:
    """After a whole bag, the node stays for teaching. Raising gives the launch status 1."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError("the player has stopped before the end of the bag")


def _locate(params_file: str) -> str:
    path = CONFIG / f"{params_file}.yaml" if params_file in SENSORS else Path(params_file)
    return str(path.expanduser())
