"""A digest of what is typed into a sheet, which survives a save by another program but not an edit."""

import math
import re
import zlib
from collections.abc import Iterable

from kcsxl.xlsx import scan
from kcsxl.xlsx.address import Area

_LARGEST_SCAN = 20e6


def digest(sheets: Iterable[tuple[bytes, list[Area]]], strings: list[str]) -> str:
    """Of each sheet's XML, less some areas that are free to change.

    Programs rewrite formulas and round the last digits of numbers. So a formula counts by its position, and
    the numbers go into a sum that is compared with a tolerance. A very large sheet counts byte for byte.
    """
    checksum, terms = 0, []
    for xml, exempt in sheets:
        if len(xml) > _LARGEST_SCAN:
            checksum = zlib.crc32(xml, checksum)
            continue
        skipped, marks = list(exempt), ["sheet"]
        for row, column, value, formula, settings in scan.cells(xml, strings):
            if skipped and any(a.top <= row <= a.bottom and a.left <= column <= a.right for a in skipped):
                continue
            if formula is not None and formula not in ("TRUE()", "FALSE()"):
                value = "="
                if match := re.search(r'(?=.*\bt="array").*\bref="(\w+:\w+)"', settings):
                    skipped = [area for area in (*skipped, Area.parse(match[1])) if area and area.bottom >= row]
            elif isinstance(value, float) and not value:
                value = 0.0  # programs drop the sign of −0
            elif isinstance(value, float):
                terms.append(math.log(abs(value)) * (1 + (0.618 * row + 0.414 * column) % 1))
                value = value > 0
            if value is not None and value != "":
                marks.append(f"{row},{column},{value}")
        checksum = zlib.crc32("\n".join(marks).encode(errors="replace"), checksum)
    return f"{checksum:08x} {math.fsum(terms):.17g}"


def same(first: str, second: str) -> bool:
    (checksum, _, total), (other_checksum, _, other_total) = first.partition(" "), second.partition(" ")
    return checksum == other_checksum and math.isclose(float(total), float(other_total), rel_tol=1e-14, abs_tol=1e-10)
