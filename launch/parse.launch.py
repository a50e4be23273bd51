"""Start the node `fspc_parse`, which labels every point of a map cloud."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from fspc_ros.ros.runtime.arguments import parameter_arguments

# An argument that is left empty yields to the parameter file, and then to the node's default.
ARGUMENTS = {
    "topic": "The map, a z-up PointCloud2 (default: cloud_map).",
    "model": "From `fspc parse --train` (default: floor, wall, ceiling and the bank's classes).",
    "bank": "Exemplar bank (default: $ROS_HOME/fspc_ros/bank.db).",
    "params_file": "A YAML file of parameters.",
    "namespace": "Namespace of the node.",
    "use_sim_time": "Follow /clock.",
}
CHOICES = {"use_sim_time": ["", "true", "false", "True", "False"]}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text, choices=CHOICES.get(name))
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_node)])


def _node(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    file = given["params_file"]
    arguments = ["--params-file", str(Path(file).expanduser())] if file else []
    values = {name: given[name] for name in ("topic", "model", "bank") if given[name]}
    if given["use_sim_time"]:
        values["use_sim_time"] = given["use_sim_time"].lower() == "true"
    return [
        Node(
            package="fspc_ros",
            executable="parse",
            namespace=given["namespace"] or None,
            ros_arguments=[*arguments, *parameter_arguments(values)],
            output="screen",
        )
    ]
