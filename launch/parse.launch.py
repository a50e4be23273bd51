"""Start the node `fspc_parse`, which labels every point of a map cloud."""

import json
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

# An argument that is left empty yields to the parameter file, and then to the node's default.
ARGUMENTS = {
    "topic": "The map, a z-up PointCloud2 (default: cloud_map).",
    "model": "From `fspc parse --train` (default: floor, wall, ceiling and the bank's classes).",
    "bank": "Exemplar bank (default: $ROS_HOME/fspc_ros/bank.db).",
    "params_file": "A YAML file of parameters.",
    "namespace": "Namespace of the node.",
    "use_sim_time": "Follow /clock: true or false.",
}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_node)])


def _node(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    file = given["params_file"]
    arguments = ["--params-file", str(Path(file).expanduser())] if file else []
    for name in filter(given.get, ("topic", "model", "bank")):
        # Quoted, so that a file named 123 stays text.
        arguments += ["-p", f"{name}:={json.dumps(given[name], ensure_ascii=False)}"]
    if given["use_sim_time"]:
        arguments += ["-p", f"use_sim_time:={given['use_sim_time'].lower()}"]
    return [
        Node(
            package="fspc_ros",
            executable="parse",
            namespace=given["namespace"] or None,
            ros_arguments=arguments,
            output="screen",
        )
    ]
