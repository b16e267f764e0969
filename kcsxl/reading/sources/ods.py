"""Cutting the long runs of empty rows out of an .ods file, since calamine would allocate every cell of them."""

import io
import re
import zipfile

from kcsxl.xlsx.package import Package

Cuts = list[tuple[int, int]]
"""Each row that stands for a run, as numbered after cutting, and how many rows were cut below it."""

_OPENING = re.compile(rb"<table:table(-row)?(?:\s[^>]*)?>")
_REPEATS = re.compile(rb' table:number-rows-repeated="(\d+)"')


def squeeze(package: Package) -> tuple[bytes, list[Cuts]]:
    """Return the file with each run of empty rows cut down to one, and the cuts in each sheet."""
    xml, row = package.read("content.xml"), 0
    cuts: list[Cuts] = []

    def shortened(tag: re.Match[bytes]) -> bytes:
        nonlocal row
        if not tag[1]:
            cuts.append([])
            row = 0
            return tag[0]
        count = int(repeats[1]) if (repeats := _REPEATS.search(tag[0])) else 1
        if count == 1 or xml.find(b"office:value-type", tag.end(), xml.find(b"</table:table-row>", tag.end())) >= 0:
            row += count
            return tag[0]
        row += 1
        cuts[-1].append((row, count - 1))
        return _REPEATS.sub(b"", tag[0])

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("content.xml", _OPENING.sub(shortened, xml))
        for name in ("mimetype", "META-INF/manifest.xml"):
            if name in package:
                archive.writestr(name, package.read(name))
    return buffer.getvalue(), cuts
