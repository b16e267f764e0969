"""Cell styles, and adding them to a workbook's own without disturbing or repeating any."""

import re
from dataclasses import dataclass

from kcsxl.messages import _
from kcsxl.xlsx.markup import Markup, canonical, escape

_ORDER = (
    "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst".split()  # noqa: SIM905
)
_BUILT_IN_FORMATS = {"General": 0, "0": 1, "#,##0": 3, "0%": 9, "@": 49}
_FIRST_CUSTOM_FORMAT = 164

BLANK_STYLES = (
    b'<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><fonts count="1"><font>'
    b'<sz val="11"/><color theme="1"/><name val="Calibri"/><family val="2"/><scheme val="minor"/></font></fonts>'
    b'<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
"""The styles.xml of a new workbook.

openpyxl's has the parts of its font in an order that Microsoft's validator refuses.
"""


def font_name() -> str:
    """Return the name of the font. A translation names one that has its script."""
    return _("Calibri")


@dataclass(frozen=True)
class Style:
    """The format of a cell. Colours are RRGGBB."""

    number_format: str = "General"
    bold: bool = False
    italic: bool = False
    size: int = 11
    colour: str = "000000"
    fill: str | None = None
    rule: str | None = None
    """The colour of a line under the cell."""
    boxed: bool = False
    """Whether that line is at its sides too."""
    align: str = "general"
    vertical: str = "center"
    wrap: bool = False
    indent: int = 0


class StyleSheet:
    """A workbook's styles.xml. An entry that it already has is used again, so refreshing does not grow it."""

    def __init__(self, data: bytes) -> None:
        self.markup = Markup(data)
        self.entries: dict[str, list[str]] = {}
        self.added: dict[str, list[str]] = {section: [] for section in _ORDER}
        self.indices: dict[Style | None, int] = {None: 0}
        self.formats = _BUILT_IN_FORMATS | {
            node.attributes["formatCode"]: int(node.attributes["numFmtId"]) for node in self.markup.items("numFmts")
        }
        # Excel reserves the first entries of each list, which a minimal file may have left out.
        for section, count, entry in (
            ("fills", 1, '<fill><patternFill patternType="none"/></fill>'),
            ("fills", 2, '<fill><patternFill patternType="gray125"/></fill>'),
            ("fonts", 1, '<font><sz val="11"/><name val="Calibri"/></font>'),
            ("borders", 1, "<border/>"),
            ("cellStyleXfs", 1, '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'),
            ("cellXfs", 1, '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'),
        ):
            if len(self._entries(section)) < count:
                self._add(section, entry)

    def index(self, style: Style | None) -> int:
        if style not in self.indices:
            assert style
            name = f'<name val="{font_name()}"/>'
            font = f'<font>{_emphasis(style)}<sz val="{style.size}"/>{_colour(style.colour)}{name}</font>'
            fill = f'<fill><patternFill patternType="solid">{_colour(style.fill, "fgColor")}</patternFill></fill>'
            sides = ("left", "right", "bottom") if style.boxed else ("bottom",)
            border = "".join(f'<{side} style="thin">{_colour(style.rule)}</{side}>' for side in sides)
            self.indices[style] = self._intern(
                "cellXfs",
                f'<xf numFmtId="{self._format(style.number_format)}" fontId="{self._intern("fonts", font)}" '
                f'fillId="{self._intern("fills", fill) if style.fill else 0}" '
                f'borderId="{self._intern("borders", f"<border>{border}</border>") if style.rule else 0}" xfId="0" '
                'applyNumberFormat="1" applyFont="1" applyFill="1" applyBorder="1" applyAlignment="1">'
                f'<alignment horizontal="{style.align}" vertical="{style.vertical}" wrapText="{int(style.wrap)}" '
                f'indent="{style.indent}"/></xf>',
            )
        return self.indices[style]

    def conditional(self, style: Style) -> int:
        """Return the index of the style's colours as a conditional format."""
        fill = f"<fill><patternFill>{_colour(style.fill, 'bgColor')}</patternFill></fill>" if style.fill else ""
        return self._intern("dxfs", f"<dxf><font>{_emphasis(style)}{_colour(style.colour)}</font>{fill}</dxf>")

    def copy_of(self, other: Markup, index: int) -> int:
        """Return the index of a cell format that is copied from an `other` workbook's styles."""
        entry = Markup(_unprefixed(other, "cellXfs", index).encode())
        numbers, codes = entry.root.attributes, {n.attributes["numFmtId"]: n for n in other.items("numFmts")}
        for attribute, section in (("fontId", "fonts"), ("fillId", "fills"), ("borderId", "borders")):
            if other.items(section):
                copied = self._intern(section, _unprefixed(other, section, int(numbers.get(attribute, 0))))
                entry.set(entry.root, attribute, str(copied))
        if code := codes.get(numbers.get("numFmtId", "")):
            entry.set(entry.root, "numFmtId", str(self._format(code.attributes["formatCode"])))
        entry.set(entry.root, "xfId", "0")
        return self._intern("cellXfs", entry.data.decode())

    def conditional_copy_of(self, other: Markup, index: int) -> int:
        """Return the index of a conditional format that is copied from an `other` workbook's styles."""
        return self._intern("dxfs", _unprefixed(other, "dxfs", index))

    def finish(self) -> bytes:
        for section, fragments in self.added.items():
            self.markup.append(section, fragments, _ORDER)
            if fragments and (node := self.markup.section(section)):
                self.markup.set(node, "count", str(len(node.children)))
        return self.markup.data

    def _format(self, code: str) -> int:
        if code not in self.formats:
            used = [int(node.attributes.get("numFmtId", 0)) for node in self.markup.items("cellXfs")]
            self.formats[code] = max(_FIRST_CUSTOM_FORMAT - 1, *self.formats.values(), *used) + 1
            self.added["numFmts"].append(f'<numFmt numFmtId="{self.formats[code]}" formatCode="{escape(code)}"/>')
        return self.formats[code]

    def _entries(self, section: str) -> list[str]:
        if section not in self.entries:
            self.entries[section] = [canonical(self.markup.text(node)) for node in self.markup.items(section)]
        return self.entries[section]

    def _intern(self, section: str, fragment: str) -> int:
        entries, key = self._entries(section), canonical(fragment)
        return entries.index(key) if key in entries else self._add(section, fragment)

    def _add(self, section: str, fragment: str) -> int:
        self._entries(section).append(canonical(fragment))
        self.added[section].append(fragment)
        return len(self.entries[section]) - 1


def _unprefixed(styles: Markup, section: str, index: int) -> str:
    """Return an entry of a workbook's styles without all that needs the namespaces of that workbook."""
    text = re.sub(r"(</?)\w+:", r"\1", styles.text(styles.items(section)[index]))
    return re.sub(r'<extLst\b.*</extLst>|\s\w+:\w+="[^"]*"', "", text, flags=re.DOTALL)


def _emphasis(style: Style) -> str:
    return ("<b/>" if style.bold else "") + ("<i/>" if style.italic else "")


def _colour(rgb: str | None, element: str = "color") -> str:
    return f'<{element} rgb="FF{rgb}"/>'
