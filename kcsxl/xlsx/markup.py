"""Editing an XML part as text, so that all it holds besides the edit stays as it was.

A parse and rewrite would rename namespace prefixes, and `mc:Ignorable` refers to them by name.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from xml.etree import ElementTree
from xml.parsers import expat

_TAG = re.compile(rb"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*>""")
_UNWRITABLE = re.compile("_(?=x[0-9A-Fa-f]{4}_)|[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def escape(text: str) -> str:
    """Return text in the form in which a workbook's XML can hold it."""
    text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


@dataclass
class Node:
    """An XML element, and the span of bytes that it takes up."""

    name: str
    attributes: dict[str, str]
    start: int
    end: int = 0
    children: list["Node"] = field(default_factory=list)


class Markup:
    """An XML part that can be edited. Only the root, its children and its grandchildren are indexed."""

    def __init__(self, data: bytes) -> None:
        self._load(data)

    def section(self, name: str | None) -> Node | None:
        """Return the child of the root that has this name, or the root itself for None."""
        return next((node for node in self.root.children if node.name == name), None) if name else self.root

    def items(self, section: str | None) -> list[Node]:
        node = self.section(section)
        return node.children if node else []

    def text(self, node: Node) -> str:
        return self.data[node.start : node.end].decode()

    def append(self, section: str | None, fragments: Sequence[str], order: Sequence[str] = ()) -> None:
        """Add elements to a section. A section that is absent is created at its place in the schema's `order`."""
        if not fragments:
            return
        if section and not self.section(section):
            self.insert(f"<{section}/>", section, order)
        node = self.section(section)
        assert node
        tag, body = self._tag(node), "".join(map(self._in_namespace, fragments)).encode()
        if tag[0].endswith(b"/>"):
            self._splice(node.end - 2, node.end, b">" + body + b"</" + tag[1] + b">")
        else:
            close = self.data.rindex(b"</", node.start, node.end)
            self._splice(close, close, body)

    def insert(self, fragment: str, name: str, order: Sequence[str]) -> None:
        """Add the section `name` to the root, at its place in the schema's `order`."""
        later = [node for node in self.root.children if node.name in order[order.index(name) + 1 :]]
        at = later[0].start if later else self.data.rindex(b"</")
        self._splice(at, at, self._in_namespace(fragment).encode())

    def remove(self, nodes: Sequence[Node]) -> None:
        data = self.data
        for node in sorted(nodes, key=lambda node: -node.start):
            data = data[: node.start] + data[node.end :]
        self._load(data)

    def set(self, node: Node, attribute: str, value: str | None) -> None:
        """Set an attribute, or remove it with None."""
        tag = self._tag(node)
        rest = re.sub(rf"""\s{attribute}=("[^"]*"|'[^']*')""".encode(), b"", tag[0][1 + len(tag[1]) :])
        new = "" if value is None else f' {attribute}="{escape(value)}"'
        self._splice(node.start, tag.end(), b"<" + tag[1] + new.encode() + rest)

    def _in_namespace(self, fragment: str) -> str:
        """Give a fragment's elements the prefix that the root has, if it has one."""
        prefix = self._tag(self.root)[1].decode().rpartition(":")[0]
        return re.sub(r"<(/?)(?=\w)", rf"<\1{prefix}:", fragment) if prefix else fragment

    def _tag(self, node: Node) -> re.Match[bytes]:
        tag = _TAG.match(self.data, node.start)
        assert tag
        return tag

    def _splice(self, start: int, end: int, new: bytes) -> None:
        self._load(self.data[:start] + new + self.data[end:])

    def _load(self, data: bytes) -> None:
        self.data = data
        parser, stack = expat.ParserCreate(), [Node("", {}, 0)]

        def opened(name: str, attributes: dict[str, str]) -> None:
            stack.append(Node(name.rpartition(":")[2], attributes, parser.CurrentByteIndex))

        def closed(name: str) -> None:
            node = stack.pop()
            if len(stack) <= 3:
                tag = self._tag(node)
                node.end = tag.end() if tag[0].endswith(b"/>") else data.index(b">", parser.CurrentByteIndex) + 1
                stack[-1].children.append(node)

        parser.StartElementHandler, parser.EndElementHandler = opened, closed
        parser.Parse(data, True)
        self.root = stack[0].children[0]


@lru_cache(maxsize=4096)
def canonical(fragment: str) -> str:
    """Return a form that is the same for fragments that differ only in prefixes, spacing and attribute order."""
    return ElementTree.canonicalize(re.sub(r"(</?|\s)\w+:(?=\w+[\s=/>])", r"\1", fragment), strip_text=True)
