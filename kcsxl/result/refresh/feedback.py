"""Finding the columns that depend on kcsxl's own answers, which are never learned from."""

from kcsxl.formula.lexer import Reference
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.sources.source import Source
from kcsxl.result.names import TITLES, is_our_name, our_sheets
from kcsxl.xlsx.dependence import Dependants


def columns_from_our_answers(source: Source, region: Region) -> list[str]:
    """Return the columns that depend on a result of ours, in this workbook or in one that it links to."""
    package, ours = source.package, our_sheets(source.package).values()
    if package is None or not (ours or package.related(package.workbook_part, "externalLink")):
        return []
    own_titles, usual_titles = ({title.casefold() for title in titles} for titles in (ours, TITLES.values()))

    def is_an_answer(reference: Reference) -> bool:
        sheet = (reference.sheet or "").casefold()
        if reference.external:
            return sheet in usual_titles or is_our_name(reference.name)
        return sheet in own_titles

    dependants = Dependants(package, [sheet for sheet in package.sheets if sheet.name not in ours], is_an_answer)
    areas = (region.grid.area(region.rows, region.columns[index : index + 1]) for index in range(len(region.names)))
    return [name for name, area in zip(region.names, areas, strict=True) if dependants.any_in(area)]
