#!/usr/bin/env bash
# The ROS wheels' CMake files name the Python that built them. Point them at the headers of this one.
set -euo pipefail
ask() { python -c "import numpy, sys; print($1)"; }
built_with='/opt/python/cp3[0-9]*-cp3[0-9]*'
{ grep -rlZ --include='*.cmake' "$built_with" "$(ask sys.prefix)" || true; } |
  xargs -0r sed -i \
    -e "s|$built_with/lib/[^;\"]*/numpy/_\?core/include|$(ask 'numpy.get_include()')|g" \
    -e "s|$built_with|$(ask sys.base_prefix)|g"
