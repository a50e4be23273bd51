"""Lets users write `[0, 0.5]`, which ROS's own parser refuses for mixing integers and floats."""

from pathlib import Path

import yaml

from fspc_ros.errors import InputError


def with_uniform_lists(arguments: list[str], folder: str) -> list[str]:
    """The command line, with mixed lists written as floats. Parameter files are copied to `folder`."""
    mended = list(arguments)
    for position, (flag, value) in enumerate(zip(arguments, arguments[1:], strict=False), start=1):
        if flag == "--params-file":
            copy = Path(folder, f"{position}_{Path(value).name}")
            copy.write_text(_mended_file(value), encoding="utf-8")
            mended[position] = str(copy)
        elif flag in ("-p", "--param") and ":=[" in value:
            name, _, text = value.partition(":=")
            mended[position] = f"{name}:={_mended(text, name)}"
    return mended


def _mended_file(path: str) -> str:
    try:
        return _mended(Path(path).read_text(encoding="utf-8-sig"), path)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read the parameter file {path} as UTF-8: {error}") from None


def _mended(text: str, name: str) -> str:
    try:
        integers = _integers_among_floats(yaml.compose(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise InputError(f"{name} is not valid YAML: {error}") from None
    for end in sorted({integer.end_mark.index for integer in integers}, reverse=True):
        text = f"{text[:end]}.0{text[end:]}"
    return text


def _integers_among_floats(node: yaml.Node | None) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [found for _, value in node.value for found in _integers_among_floats(value)]
    if not isinstance(node, yaml.SequenceNode):
        return []
    integers = [item for item in node.value if item.tag.endswith(":int")]
    return integers if any(item.tag.endswith(":float") for item in node.value) else []
