#!/usr/bin/env bash
# Build the package with colcon, and stand-ins for the message packages that the ROS wheels lack.
set -eo pipefail
. tools/env.sh
packages=("$FSPC_SOURCE")
[ -n "${ROS_DISTRO:-}" ] || packages+=("$FSPC_SOURCE"/tools/stand_ins/*/)
cd "$FSPC_WORKSPACE"
echo "Building fspc_ros in $FSPC_WORKSPACE"
# Through the environment's Python, so that the build and the node agree on the interpreter.
MAKEFLAGS=-j$(nproc) python -m colcon build --merge-install --base-paths "${packages[@]}" \
  >build.log 2>&1 || { tail -n 50 build.log; exit 1; }
