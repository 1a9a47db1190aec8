"""A study file as nested mappings and lists of text, within the limits on its size."""

from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from voxtune import limits
from voxtune.data.sheets import read_text
from voxtune.errors import InputError

_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to convert. YAML would read `007` as 7 and `no` as false."""

    yaml_implicit_resolvers = {
        first: [resolver for resolver in resolvers if resolver[0] in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    depth = count = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        """Refuse a large file while it is parsed, and aliases before a merge expands them."""
        self.depth, self.count = self.depth + 1, self.count + 1
        _check(self.name, self.depth, self.count)
        node = super().compose_node(parent, index)
        self.depth -= 1
        if parent is None:
            check_size(node, self.name)
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        # A key with nothing after it, as when its lines are commented out, takes its default.
        return {key: value for key, value in super().construct_mapping(node, deep).items() if value is not None}


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        loader = _TextLoader(read_text(path, limits.STUDY_BYTES))
        loader.name = str(path)
        content = loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}; fix the YAML there") from error
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # the last from a tag such as `!!bool`
        raise InputError(f"{path} is not YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no study; the least is `datasets: {{NAME: {{manifest: FILE}}}}`")
    return content


def check_size(study: object, where: str) -> None:
    """Of a mapping or a YAML node, as if each alias were written out."""
    waiting, count = [(study, 1)], 0
    while waiting:
        (value, depth), count = waiting.pop(), count + 1
        waiting += [(inner, depth + 1) for inner in _parts(value)]
        _check(where, depth, count + len(waiting))


def _parts(value: object) -> Iterable[object]:
    if isinstance(value, yaml.MappingNode):
        return (part for pair in value.value for part in pair)
    if isinstance(value, Mapping):
        return value.values()
    inner = value.value if isinstance(value, yaml.SequenceNode) else value
    return inner if isinstance(inner, list | tuple) else ()


def _check(where: str, depth: int, count: int) -> None:
    limits.check(where, depth, limits.STUDY_NESTING, "levels of nesting", "check its brackets and aliases")
    limits.check(where, count, limits.STUDY_VALUES, "values", "check its lists and aliases")
