"""The manual's examples, where a mistake would pass in silence."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_launch_examples_use_arguments_that_the_launch_file_has():
    examples = [
        (launch_file, name)
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
        for launch_file, rest in re.findall(
            r"ros2 launch fspc_ros (\S+\.py)(.*)", page.read_text(encoding="utf-8")
        )
        for name in re.findall(r"(\w+):=", rest)
    ]
    assert examples
    for launch_file, name in examples:
        source = (ROOT / "launch" / launch_file).read_text(encoding="utf-8")
        assert f'"{name}": ' in source, f"{launch_file} ignores {name}:="
