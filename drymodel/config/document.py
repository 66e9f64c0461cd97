"""Read YAML as people mean it, remembering the line of every key."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from drymodel import limits
from drymodel.data.text import decode
from drymodel.errors import InputError

Key = tuple[str | int, ...]

_PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]{0,30})",
    "float": r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)"
    r"|[-+]?\.(?:inf|Inf|INF)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """1e-3 is a number; no, on, 010, 70:15:15 and dates are text. YAML 1.1 disagrees."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def __init__(self, text: str, name: str) -> None:
        super().__init__(text)
        self.name = name
        self._open_blocks: list[tuple[str | None, int]] = []
        self._anchored: dict[str | None, int] = {}
        self._values = 0

    def get_event(self) -> Any:
        """Count as events come, before any nesting is recursed into or any alias expanded."""
        event = super().get_event()  # type: ignore[no-untyped-call]
        place = f"{self.name}, line {event.start_mark.line + 1}"
        if getattr(event, "tag", None):
            raise InputError(f"{place}: YAML tags are not read. Put text that starts ! in quotes.")
        if isinstance(event, yaml.CollectionStartEvent):
            self._open_blocks.append((event.anchor, self._values))
            self._values += 1
            limits.YAML_DEPTH.check(len(self._open_blocks), place)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = self._open_blocks.pop()
            self._anchored[anchor] = self._values - before
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in self._open_blocks):
                raise InputError(f"{place}: the alias *{event.anchor} holds itself. Remove it.")
            self._values += self._anchored.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            self._values += 1
        limits.YAML_VALUES.check(self._values, place)
        return event


class _Dumper(yaml.SafeDumper):
    """Quotes text that either this loader or a YAML 1.1 one would read as something else."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


for _tag, _pattern in _PLAIN_SCALARS.items():
    for _owner in (_Loader, _Dumper):
        _owner.add_implicit_resolver(
            f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None
        )


@dataclass
class Document:
    values: dict[str, Any]
    name: str = "config"
    lines: dict[Key, int] = field(default_factory=dict)
    overridden: set[Key] = field(default_factory=set)

    def line(self, key: Key) -> int:
        """Of this key, else of the nearest block around it; 0 where there is none."""
        return next((self.lines[k] for k in _outwards(key) if k in self.lines), 0)

    def place(self, key: Key) -> str:
        dotted = ".".join(str(part) for part in key if isinstance(part, str))
        if self.overridden.intersection(_outwards(key)):
            return f"--set {dotted}"
        line = self.line(key)
        return ", ".join(filter(None, [self.name, f"line {line}" if line else "", dotted]))

    def set(self, dotted: str, value: Any) -> None:
        *blocks, last = key = tuple(part.strip() for part in dotted.split("."))
        node = self.values
        for block in blocks:
            # A copy, since an alias may share this block with another.
            inner = node.get(block)
            node[block] = dict(inner) if isinstance(inner, dict) else {}
            node = node[block]
        node[last] = value
        self.overridden.add(key)


def _outwards(key: Key) -> list[Key]:
    return [key[:length] for length in range(len(key), 0, -1)]


def read_document(path: Path) -> Document:
    if not path.is_file():
        raise InputError(
            f"{path}: there is no such config file. Check the name, or draft one with "
            "`drymodel init FILE`."
        )
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods"):
        raise InputError(
            f'{path}: this is data, not a config. Draft its config with `drymodel init "{path}"`.'
        )
    limits.CONFIG_KB.check(path.stat().st_size // 1000, str(path))
    values, lines = parse_yaml(decode(path.read_bytes()), str(path))
    if not isinstance(values, dict):
        raise InputError(
            f"{path}: a config is a set of `key: value` lines, with at least `data:` and "
            "`models:`. See one with `drymodel init --example sludge`."
        )
    return Document(values, str(path), lines)


def split_assignment(assignment: str) -> tuple[str, str]:
    key, equals, text = assignment.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {assignment}: write KEY=VALUE, such as models.ann.neurons=10.")
    return key.strip(), text


def parse_yaml(text: str, name: str) -> tuple[Any, dict[Key, int]]:
    try:
        loader = _Loader(text, name)
        root = loader.get_single_node()
        if root is None:
            return None, {}
        lines: dict[Key, int] = {}
        _record_lines(root, (), lines, name)
        return loader.construct_document(root), lines
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        if error.context_mark and "flow" in (error.context or ""):
            mark = error.context_mark
        cause = ", ".join(filter(None, [error.context, error.problem]))
        place = f"{name}, line {mark.line + 1}" if mark else name
        raise InputError(f"{place}: this is not valid YAML ({cause}). {_hint(cause)}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{name}: this is not a text file ({error}). Save it as UTF-8.") from None


def _hint(cause: str) -> str:
    if "'\\t'" in cause:
        return "Indent with spaces, not tabs."
    if "escape" in cause:
        return "Write a Windows path in single quotes, or with forward slashes."
    return (
        "Check the indentation and brackets, put a space after each colon, and put quotes round "
        "text that holds a colon, a comma or a bracket."
    )


def _record_lines(node: yaml.Node, key: Key, lines: dict[Key, int], name: str) -> None:
    limits.YAML_DEPTH.check(len(key), f"{name}, line {node.start_mark.line + 1}")
    if isinstance(node, yaml.SequenceNode):
        for position, item in enumerate(node.value):
            lines[(*key, position)] = item.start_mark.line + 1
            _record_lines(item, (*key, position), lines, name)
    elif isinstance(node, yaml.MappingNode):
        for label, value in node.value:
            line = label.start_mark.line + 1
            if not isinstance(label, yaml.ScalarNode):
                raise InputError(f"{name}, line {line}: a key must be a name. Put it in quotes.")
            inner = (*key, label.value)
            if inner in lines:
                raise InputError(
                    f"{name}, line {line}: {label.value!r} is already given on line "
                    f"{lines[inner]}. Keep one of the two, or rename it."
                )
            if label.value != "<<":
                label.tag = "tag:yaml.org,2002:str"
                lines[inner] = line
                _record_lines(value, inner, lines, name)


def to_yaml(values: dict[str, Any]) -> str:
    return yaml.dump(
        values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
