# Source this in bash to use what `make` has installed and built: the ROS that is sourced already,
# or else the ROS wheels. The Python code is the checkout's, so an edit needs no rebuild.
FSPC_SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
FSPC_WORKSPACE=$FSPC_SOURCE/.workspace/${ROS_DISTRO:-wheels}
. "$FSPC_WORKSPACE/venv/bin/activate"
if [ -z "${ROS_DISTRO:-}" ]; then
  export AMENT_PREFIX_PATH=$VIRTUAL_ENV CMAKE_PREFIX_PATH=$VIRTUAL_ENV
fi
if [ -f "$FSPC_WORKSPACE/install/local_setup.bash" ]; then
  . "$FSPC_WORKSPACE/install/local_setup.bash"
fi
export PYTHONPATH=$FSPC_SOURCE${PYTHONPATH:+:$PYTHONPATH}
