# NOT YET RUN: this workflow has never been executed, and neither has ROS from apt.
name: ROS

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
    runs-on: ubuntu-latest
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=1g  # Fast DDS carries the clouds in shared memory.
    steps:
      - uses: actions/checkout@v4
      - name: Lint, build and test
        shell: bash
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          make test
