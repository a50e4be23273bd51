"""Environment variables that set DDS up. It reads them when a process makes its first node."""

import os

from ament_index_python.packages import PackageNotFoundError, get_package_share_path


def profile_environment() -> dict[str, str]:
    """Our Fast DDS profile, unless the user has one, which may hold their discovery settings."""
    if {"FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"} & os.environ.keys():
        return {}
    try:
        manifest = get_package_share_path("rmw_fastrtps_shared_cpp") / "package.xml"
    except PackageNotFoundError:  # a ROS with another middleware only
        return {}
    config = get_package_share_path("fspc_ros") / "config"
    # Version 3 renamed the library and its variable. ROS_DISTRO is not always set.
    if b">fastdds<" in manifest.read_bytes():
        return {"FASTDDS_DEFAULT_PROFILES_FILE": str(config / "fastdds.xml")}
    return {"FASTRTPS_DEFAULT_PROFILES_FILE": str(config / "fastdds2.xml")}
