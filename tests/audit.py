"""Finds what Excel objects to in a workbook, though LibreOffice and the Open XML validator let it pass.

    python -m tests.audit BOOK.xlsx ...

It looks for a name that is defined twice, a length over one of Excel's limits, implicit intersection, a circular
reference, and a name or sheet that does not exist. It shares no code with kcsxl, so that they cannot share a mistake.

It does not follow the references that INDIRECT and OFFSET make, and it takes those in a defined name as absolute.
"""

import posixpath
import re
import sys
import zipfile
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from lxml import etree
from openpyxl.formula.tokenizer import Token, Tokenizer
from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string, coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384

# From Microsoft's "Excel specifications and limits", and from [MS-OI29500] for validations.
LIMITS = {
    "characters in a formula": 8192,
    "levels of nesting": 64,
    "arguments": 255,
    "characters in a text constant": 255,
    "characters in a cell": 32_767,
    "characters in a sheet name": 31,
    "characters in a defined name": 255,
    "characters in a validation list": 255,
    "characters in a validation message": 255,
    "characters in a validation title": 32,
    "series in a chart": 255,
}

# What each parameter of a function takes, in a formula that is not array-entered. The last letter repeats.
#   v  One value. Inside an `a` it takes an array too, and the function answers for each element.
#   s  One value, even inside an `a`.
#   r  A range or an array. Operators in it work on single values, unless it is inside an `a`.
#   a  An array. Operators in it work on whole ranges.
#   b  A branch, which is handed on as it is. Operators in it work on single values, even inside an `a`.
# A function that is not listed takes `v`, so an omission here shows as a fault and cannot hide one.
PARAMETERS = {
    function: letters
    for letters, functions in {
        "r": "AND AVERAGE COLUMN COLUMNS COUNT COUNTA COUNTBLANK ISREF MAX MEDIAN MIN OR PRODUCT ROW ROWS STDEV "
        "STDEVP SUM SUMSQ TRANSPOSE VAR VARP",
        "a": "MDETERM MINVERSE MMULT SUMPRODUCT SUMX2MY2 SUMX2PY2 SUMXMY2",
        "rv": "COUNTIF LARGE PERCENTILE QUARTILE SMALL",
        "rvr": "AVERAGEIF SUMIF",
        "vrv": "MATCH RANK",
        "srs": "HLOOKUP VLOOKUP",
        "va": "LOOKUP",
        "as": "INDEX",
        "rs": "OFFSET",
        "sb": "CHOOSE IF IFERROR IFNA",
    }.items()
    for function in functions.split()
}
WORKSHEET_FUNCTION_PREFIX = "KCS_"  # these are written in VBA, which is handed whole ranges
# These look at where their argument is, and not at what it holds.
POSITION_FUNCTIONS = {"ROW", "ROWS", "COLUMN", "COLUMNS"}


class Fault(NamedTuple):
    kind: str
    place: str
    detail: str

    def __str__(self):
        return f"{self.place}: {self.kind}: {self.detail}"


def faults(path):
    """Return the workbook's faults. A formula that is filled down is reported once, where it starts."""
    with zipfile.ZipFile(path) as archive:
        return Audit(archive).run()


def assert_no_faults(path):
    found = faults(path)
    assert not found, "\n".join(map(str, found))


# Formulas


class Reference(NamedTuple):
    """A rectangle of cells. `top_moves` and `bottom_moves` say which edges follow a formula that is filled down."""

    text: str
    sheet: str | None
    left: int
    right: int
    top: int
    bottom: int
    top_moves: bool
    bottom_moves: bool

    def rows(self, down):
        """Return the first and the last row, for the copy of the formula that is `down` rows lower."""
        top, bottom = self.top + down * self.top_moves, self.bottom + down * self.bottom_moves
        return (top, bottom) if top <= bottom else (bottom, top)


class Name(NamedTuple):
    text: str
    sheet: str | None
    name: str


class Constant(NamedTuple):
    text: str
    height: int = 1
    width: int = 1


class Call(NamedTuple):
    function: str
    arguments: list


class Operation(NamedTuple):
    """Operands that operators work on. No check depends on which operators they are."""

    arguments: list


class Span(NamedTuple):
    """The range between two ends, of which one at least is calculated."""

    arguments: list


CORNER = re.compile(r"(?:\$?([A-Za-z]{1,3}))?(?:(\$?)(\d+))?")
RELATIVE_ROW = re.compile(r"(?<![$\d])(\d+)")
ALIKE = str.maketrans("23456789", "11111111")  # 0 stays, for the sake of #DIV/0!
OMITTED = Constant("")


def split_sheet(text):
    """Return the sheet that a reference names, or None, and the rest of the reference."""
    sheet, _, rest = text.rpartition("!")
    return (sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet or None), rest


@cache
def reference_or_name(text):
    sheet, rest = split_sheet(text)
    corners = [CORNER.fullmatch(corner) for corner in rest.split(":")]
    if all(corners):
        (left, top_fixed, top), (right, bottom_fixed, bottom) = corners[0].groups(), corners[-1].groups()
        is_range = len(corners) == 2 or (left and top)
        left, right = sorted(map(column_index_from_string, (left, right))) if left else (1, LAST_COLUMN)
        top, bottom = int(top or 1), int(bottom or LAST_ROW)
        if is_range and right <= LAST_COLUMN and max(top, bottom) <= LAST_ROW:
            return Reference(text, sheet, left, right, top, bottom, top_fixed == "", bottom_fixed == "")
    return Name(text, sheet, rest)


@cache
def token_sizes(pattern):
    return [(len(token.value), token.type, token.subtype) for token in Tokenizer(f"={pattern}").items]


def tokens(text):
    """Yield a formula's tokens. Formulas that differ only in their digits are cut up alike, so that is done once."""
    start = 0
    for size, kind, subtype in token_sizes(text.translate(ALIKE)):
        end = start + size if kind != Token.WSPACE else len(text) - len(text[start:].lstrip(" \n"))
        yield Token(text[start:end], kind, subtype)
        start = end


class Formula:
    """A formula's text, which has no leading =, and its tree."""

    def __init__(self, text):
        self.text = text
        self._pieces = []  # the text, with an int for each row that moves when the formula is filled down
        self._tokens = tokens(text)
        self.tree, _ = self._expression()

    def filled_down(self, down):
        """Return the text that the formula has `down` rows lower."""
        return "".join([piece if isinstance(piece, str) else str(piece + down) for piece in self._pieces])

    def _expression(self):
        """Read one expression. Return it, and the separator or bracket that ends it."""
        operands, has_operator, end = [], False, None
        for token in self._tokens:
            # The tokenizer leaves the colon of A1:INDEX(...) or INDEX(...):A9 inside a token.
            is_call = token.type == Token.FUNC and token.subtype == Token.OPEN
            ends_span = ":" in token.value if is_call else token.value.startswith(":")
            if ends_span:
                start, _, token.value = token.value.partition(":")
                operands += [self._operand(Token.make_operand(start))] if start else []
                self._keep(":")

            if token.type == Token.OPERAND:
                operands.append(self._operand(token))
            else:
                self._keep(token.value)
                if token.type == Token.SEP or token.subtype == Token.CLOSE:
                    end = token
                    break
                if token.subtype == Token.OPEN:
                    operands.append(self._bracket(token))
                has_operator |= token.type in (Token.OP_PRE, Token.OP_IN, Token.OP_POST)
            if ends_span:
                operands[-2:] = [Span(operands[-2:])]
        if has_operator or len(operands) > 1:
            return Operation(operands), end
        return operands[0] if operands else OMITTED, end

    def _operand(self, token):
        text = token.value
        if token.subtype != Token.RANGE or text.endswith("#REF!"):
            self._keep(text)
            return Constant(text)
        operand = reference_or_name(text)
        if isinstance(operand, Reference):
            sheet, mark, cells = text.rpartition("!")
            self._keep(sheet + mark)
            for index, piece in enumerate(RELATIVE_ROW.split(cells)):
                self._keep(int(piece) if index % 2 else piece)
        else:
            self._keep(text)
        return operand

    def _bracket(self, opener):
        """Read up to the bracket that closes a call, an array constant or a group."""
        items, height = [], 1
        while True:
            item, end = self._expression()
            items.append(item)
            if end is None or end.type != Token.SEP:
                break
            height += end.subtype == Token.ROW
        if opener.type == Token.FUNC:
            return Call(opener.value[:-1].upper().removeprefix("_XLFN."), [] if items == [OMITTED] else items)
        if opener.type == Token.ARRAY:
            texts = [item.text for item in items if isinstance(item, Constant)]
            return Constant(max(texts, key=len, default=""), height, len(items) // height)
        return items[0]

    def _keep(self, piece):
        if isinstance(piece, str) and self._pieces and isinstance(self._pieces[-1], str):
            self._pieces[-1] += piece
        else:
            self._pieces.append(piece)


def nodes(tree, level=0):
    """Yield each node of the tree, with the number of calls that it is inside or that it is."""
    level += isinstance(tree, Call)
    yield tree, level
    for argument in getattr(tree, "arguments", ()):
        yield from nodes(argument, level)


def length(text):
    """Return the length as Excel counts it, in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


@dataclass(eq=False)
class Run:
    """A formula, and the cells below it that hold the same formula filled down."""

    sheet: str
    row: int
    column: int
    formula: Formula
    array_entered: bool
    height: int = 1
    precedents: list = field(default_factory=list)

    def place(self, down=0):
        return f"{self.sheet}!{get_column_letter(self.column)}{self.row + down}"


# The workbook


class Audit:
    def __init__(self, archive):
        self.archive, self.found = archive, []
        self.workbook = self.xml("xl/workbook.xml")
        self.titles = [sheet.get("name") for sheet in self.workbook.iterfind("{*}sheets/{*}sheet")]
        self.title_of = {title.lower(): title for title in self.titles}
        self.tables = {self.xml(part).get("displayName").lower() for part in self.parts(r"xl/tables/\w+\.xml")}
        self.names = {}  # each formula, by its scope (a sheet's title, or None) and its name in lower case

    def run(self):
        self.check_names()
        shared_texts = [cell_text(item) for part in self.parts(r"xl/sharedStrings\.xml") for item in self.xml(part)]
        long_texts = {str(index): text for index, text in enumerate(shared_texts) if len(text) > SHORT_ENOUGH}
        runs = []
        for title, part in self.sheet_parts():
            sheet = self.xml(part)
            self.limit(title, "characters in a sheet name", length(title))
            self.check_texts(title, sheet, long_texts)
            self.check_rules(title, sheet)
            runs += runs_in(title, sheet)
        for run in runs:
            self.check_formula(run.place(), run.formula, run.sheet)
            last = run.formula.filled_down(run.height - 1)
            if len(last) > len(run.formula.text):  # its row numbers have more digits
                self.limit(run.place(run.height - 1), "characters in a formula", length(f"={last}"))
            self.check_intersection(run)
            run.precedents = list(self.precedents(run.formula.tree, run.sheet)) + run.precedents
        self.found += CycleSearch(runs).faults()
        self.check_charts()
        return list(dict.fromkeys(self.found))

    def xml(self, part):
        return etree.fromstring(self.archive.read(part), etree.XMLParser(huge_tree=True))

    def parts(self, pattern):
        return [part for part in self.archive.namelist() if re.fullmatch(pattern, part)]

    def sheet_parts(self):
        targets = {link.get("Id"): link.get("Target") for link in self.xml("xl/_rels/workbook.xml.rels")}
        for sheet in self.workbook.iterfind("{*}sheets/{*}sheet"):
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            yield sheet.get("name"), posixpath.normpath(posixpath.join("/xl", targets[link]))[1:]

    def limit(self, place, what, count):
        if count > LIMITS[what]:
            self.found.append(Fault("over a limit", place, f"{count} {what}, and Excel takes {LIMITS[what]}"))

    def sheet_of(self, node, here):
        """Return the title of the sheet that a reference or name is on, or None if there is no such sheet."""
        return here if node.sheet is None else self.title_of.get(node.sheet.lower())

    def definition(self, node, here):
        """Return the key in `names` of what a name means on the sheet `here`, or None."""
        if node.sheet not in (None, "[0]") and not self.sheet_of(node, here):  # [0] is this workbook
            return None
        keys = (self.sheet_of(node, here), node.name.lower()), (None, node.name.lower())
        return next((key for key in keys if key in self.names), None)

    def check_names(self):
        defined = []
        for element in self.workbook.iter("{*}definedName"):
            name, index = element.get("name"), element.get("localSheetId")
            scope = None if index is None else self.titles[int(index)]
            place = f"the name {scope}!{name}" if scope else f"the name {name}"
            if (scope, name.lower()) in self.names:
                self.found.append(Fault("duplicate name", place, "it is defined twice in one scope"))
            self.limit(place, "characters in a defined name", length(name))
            self.names[scope, name.lower()] = formula = Formula(element.text or "")
            defined.append((place, formula, scope))
        for place, formula, scope in defined:
            self.check_formula(place, formula, scope)

    def check_texts(self, title, sheet, long_texts):
        for cell in sheet.xpath(f"*/*/*[string-length() > {SHORT_ENOUGH}]"):
            self.limit(f"{title}!{cell.get('r')}", "characters in a cell", length(cell_text(cell)))
        for cell in sheet.iterfind("{*}sheetData/*/*[@t='s']") if long_texts else ():
            text = long_texts.get(cell.findtext("{*}v"), "")
            self.limit(f"{title}!{cell.get('r')}", "characters in a cell", length(text))

    def check_rules(self, title, sheet):
        """Check the conditional formats and validations, in their old form and in that of Excel 2010."""
        for rule in sheet.iter("{*}conditionalFormatting", "{*}dataValidation"):
            is_validation = rule.tag.endswith("dataValidation")
            cells = rule.get("sqref") or rule.findtext("{*}sqref")
            place = f"the {'validation' if is_validation else 'conditional format'} of {title}!{cells}"
            for attribute in ("prompt", "error"):
                self.limit(place, "characters in a validation message", length(unescape(rule.get(attribute, ""))))
                self.limit(place, "characters in a validation title", length(rule.get(f"{attribute}Title", "")))
            texts = [element.text for element in rule.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f")]
            texts += [element.get("val") for element in rule.iter("{*}cfvo")]
            for text in filter(None, texts):
                if rule.get("type") == "list" and text.startswith('"'):
                    self.limit(place, "characters in a validation list", length(unquoted(text)))
                else:
                    self.check_formula(place, Formula(text), title)

    def check_charts(self):
        for part in self.parts(r"xl/charts/chart\w*\.xml"):
            chart = self.xml(part)
            self.limit(part, "series in a chart", sum(1 for _ in chart.iter("{*}ser")))
            for text in {element.text for element in chart.iter("{*}f") if element.text}:
                self.check_formula(part, Formula(text), None)

    def check_formula(self, place, formula, here):
        """Check a formula's lengths, and that what it names exists."""
        self.limit(place, "characters in a formula", length(f"={formula.text}"))
        found = list(nodes(formula.tree))
        self.limit(place, "levels of nesting", max(level for _, level in found))
        for node, _ in found:
            if isinstance(node, Call):
                self.limit(place, "arguments", len(node.arguments))
            elif isinstance(node, Constant) and node.text.startswith('"'):
                self.limit(place, "characters in a text constant", length(unquoted(node.text)))
            elif isinstance(node, Reference | Name) and (missing := self.missing(node, here)):
                self.found.append(Fault("does not exist", place, missing))

    def missing(self, node, here):
        """Return the words for what a reference or name needs and the workbook lacks, or None."""
        if link := re.match(r"\[(\d+)\]", node.sheet or ""):
            links = len(self.workbook.findall("{*}externalReferences/*"))
            if link[1] != "0":
                return f"the linked workbook {link[0]}" if int(link[1]) > links else None
        elif node.sheet and not self.sheet_of(node, here):
            return f"the sheet {node.sheet}"
        if isinstance(node, Reference):
            return None
        is_table = node.name.partition("[")[0].lower() in self.tables
        return None if is_table or self.definition(node, here) else f"the name {node.text}"

    def check_intersection(self, run):
        if run.array_entered:
            return
        for down in {0, run.height - 1}:  # a range such as A$1:A1 grows as it is filled down
            if reasons := Intersections(self, run.sheet, down).of(run.formula.tree):
                self.found += [Fault("implicit intersection", run.place(down), reason) for reason in reasons]
                return

    def precedents(self, tree, here, through=()):
        """Yield the references that a formula reads, each with its sheet. `through` holds the names on the way."""
        if isinstance(tree, Reference):
            fixed = {"top_moves": False, "bottom_moves": False} if through else {}
            yield tree._replace(sheet=self.sheet_of(tree, here), **fixed)
        elif isinstance(tree, Name) and (key := self.definition(tree, here)):
            if key in through:
                self.found.append(Fault("circular reference", f"the name {tree.name}", "it is defined by itself"))
            else:
                yield from self.precedents(self.names[key].tree, here, (*through, key))
        for argument in getattr(tree, "arguments", ()):
            wants_position = isinstance(tree, Call) and tree.function in POSITION_FUNCTIONS
            if not (wants_position and self.is_plain_reference(argument, here)):
                yield from self.precedents(argument, here, through)

    def is_plain_reference(self, node, here):
        if isinstance(node, Name) and (key := self.definition(node, here)):
            node = self.names[key].tree
        return isinstance(node, Reference)


SHORT_ENOUGH = LIMITS["characters in a cell"] // 2  # even if each character counts twice in UTF-16


def cell_text(element):
    """Return the text of a cell or of a shared string, without its formula or phonetic guide."""
    paths = "{*}v", "{*}t", "{*}r/{*}t", "{*}is/{*}t", "{*}is/{*}r/{*}t"
    return unescape("".join(piece.text or "" for path in paths for piece in element.iterfind(path)))


def unquoted(constant):
    return constant[1:-1].replace('""', '"')


def runs_in(title, sheet):
    """Return a sheet's formulas as runs, so that a formula that is filled down is parsed once."""
    runs, latest_in_column, shared, parsed = [], {}, {}, {}
    for element in sheet.iterfind("{*}sheetData/*/*/{*}f"):
        address, text, kind = element.getparent().get("r"), element.text or "", element.get("t")
        row, column = coordinate_to_tuple(address)
        if kind == "shared" and text:
            shared[element.get("si")] = Translator(f"={text}", address)
        elif kind == "shared":
            text = shared[element.get("si")].translate_formula(address)[1:]
        block = element.get("ref") if kind == "array" and element.get("ref") != address else None
        above = latest_in_column.get(column)
        is_just_below = above and above.row + above.height == row and above.array_entered == (kind == "array")
        if is_just_below and not block and above.formula.filled_down(above.height) == text:
            above.height += 1
            continue
        if text not in parsed:
            parsed[text] = Formula(text)
        latest_in_column[column] = run = Run(title, row, column, parsed[text], kind == "array")
        runs += [run, *rest_of_array(run, block)] if block else [run]
    return runs


def rest_of_array(first, block):
    """Yield runs for the other cells that an array formula fills. Each of those cells depends on the first."""
    left, top, right, bottom = range_boundaries(block)
    corner, empty = Reference("", first.sheet, left, left, top, top, False, False), Formula("")
    for column in range(left, right + 1):
        start = top + (column == left)
        if start <= bottom:
            yield Run(first.sheet, start, column, empty, True, bottom - start + 1, [corner])


# Implicit intersection


class Shape(NamedTuple):
    """The size of an expression's result. `cells` is the text of the range, if the result is a range."""

    height: int = 1
    width: int = 1
    cells: str = ""

    @property
    def is_single(self):
        return self.height == self.width == 1


def broadcast(shapes):
    return Shape(max([1, *(shape.height for shape in shapes)]), max([1, *(shape.width for shape in shapes)]))


class Intersections:
    """The places in a formula that is not array-entered where Excel takes one value out of several."""

    def __init__(self, audit, sheet, down):
        self.audit, self.sheet, self.down = audit, sheet, down
        self.reasons, self.through = [], []

    def of(self, tree):
        self.one_value(self.shape(tree, False), "the cell")
        return self.reasons

    def one_value(self, shape, taker):
        """Note a fault if the shape is of several values. A defined name is always worked out as an array."""
        if shape.is_single or self.through:
            return shape
        self.reasons.append(f"{taker} takes one value, but gets {shape.cells or 'an array'}")
        return Shape()

    def each_value(self, node, in_array, taker):
        """Return the shape of an operand that is taken value by value. Only a range is intersected, not an array."""
        shape = self.shape(node, in_array)
        return self.one_value(shape, taker) if shape.cells and not in_array else shape

    def shape(self, node, in_array):
        if isinstance(node, Constant):
            return Shape(node.height, node.width)
        if isinstance(node, Reference):
            top, bottom = node.rows(0 if self.through else self.down)
            return Shape(bottom - top + 1, node.right - node.left + 1, node.text)
        if isinstance(node, Name):
            return self.shape_of_name(node)
        if isinstance(node, Call):
            return self.shape_of_call(node, in_array)
        if isinstance(node, Span):
            for operand in node.arguments:
                self.shape(operand, in_array)
            return Shape(LAST_ROW, 1, "a calculated range")
        return broadcast([self.each_value(operand, in_array, "an operator") for operand in node.arguments])

    def shape_of_name(self, node):
        key = self.audit.definition(node, self.sheet)
        if key is None or key in self.through:
            return Shape()
        self.through.append(key)
        shape = self.shape(self.audit.names[key].tree, True)
        self.through.pop()
        return shape._replace(cells=shape.cells and node.text)

    def shape_of_call(self, call, in_array):
        function, in_name = call.function, bool(self.through)
        letters = "r" if function.startswith(WORKSHEET_FUNCTION_PREFIX) else PARAMETERS.get(function, "v")
        shapes, elementwise = [], []
        for index, argument in enumerate(call.arguments):
            letter = letters[min(index, len(letters) - 1)]
            if letter == "v":
                shape = self.each_value(argument, in_array, function)
            elif letter == "s":
                shape = self.one_value(self.shape(argument, in_name), function)
                if in_array and not in_name:  # as for ROW(A1:A3), which is an array only there
                    self.one_value(self.shape(argument, True), function)
            else:
                shape = self.shape(argument, {"a": True, "r": in_array, "b": in_name}[letter])
            shapes.append(shape)
            elementwise += [shape] if letter in "vsb" else []

        if function == "TRANSPOSE":
            if not in_name:
                self.reasons.append("TRANSPOSE needs array entry")
            return Shape(shapes[0].width, shapes[0].height) if in_name else Shape()
        if function == "MMULT":
            return Shape(shapes[0].height, shapes[1].width)
        if function == "MINVERSE":
            return broadcast(shapes)
        if function in ("ROW", "COLUMN") and shapes and in_array:  # elsewhere they answer for the first cell
            return Shape(shapes[0].height, 1) if function == "ROW" else Shape(1, shapes[0].width)
        if function == "INDEX":
            return shape_of_index(shapes[0], call.arguments[1:])
        if function == "OFFSET":
            return shape_of_offset(shapes[0], call.arguments[3:])
        ranges = [shape.cells for shape in elementwise if shape.cells and not shape.is_single]
        return broadcast(elementwise)._replace(cells=ranges[0] if ranges and "b" in letters else "")


def shape_of_index(source, positions):
    """Return the shape of INDEX, in which a position that is 0 or left out stands for all."""
    takes_all = [position in (OMITTED, Constant("0")) for position in positions]
    if len(takes_all) == 1:
        takes_all = [True, *takes_all] if source.height == 1 else [*takes_all, True]
    height, width = (size if whole else 1 for size, whole in zip(source[:2], takes_all, strict=False))
    return Shape(height, width, source.cells and f"a part of {source.cells}")


def shape_of_offset(source, sizes):
    """Return the shape of OFFSET. A size that is calculated is taken to be more than 1."""
    shape = [source.height, source.width]
    for index, size in enumerate(sizes):
        if size != OMITTED:
            shape[index] = 1 if size == Constant("1") else LAST_ROW
    return Shape(*shape, f"an offset of {source.cells}")


# Circular references


class CycleSearch:
    """A depth-first search from each formula cell through the cells that it reads, whichever branch it would take.

    A cell is taken out of `waiting` once it is searched, so a range costs only as much as the cells still in it.
    """

    def __init__(self, runs):
        self.runs, self.run_at = runs, {}
        self.waiting = defaultdict(list)  # the negated rows, so that the top one is the cheapest to delete
        for run in runs:
            for row in range(run.row, run.row + run.height):
                self.run_at[run.sheet, run.column, row] = run
                self.waiting[run.sheet, run.column].append(-row)
        columns = defaultdict(list)
        for (sheet, column), rows in sorted(self.waiting.items()):
            rows.sort()
            columns[sheet].append(column)

        # For each run, its references, each paired with every column of formulas that it crosses.
        self.reads = {run: [] for run in runs}
        for run in runs:
            for reference in dict.fromkeys(run.precedents):
                known = columns[reference.sheet]
                for column in known[bisect_left(known, reference.left) : bisect_right(known, reference.right)]:
                    self.reads[run].append((reference, column, self.waiting[reference.sheet, column]))

    def waiting_precedents(self, cell):
        run = self.run_at[cell]
        for reference, column, rows in self.reads[run]:
            if rows:
                top, bottom = reference.rows(cell[2] - run.row)
                while (index := bisect_right(rows, -top)) and -rows[index - 1] <= bottom:
                    yield reference.sheet, column, -rows[index - 1]

    def faults(self):
        found, searched = {}, set()
        for start in self.run_at:
            path = {} if start in searched else {start: self.waiting_precedents(start)}
            while path:
                cell = next(reversed(path))
                precedent = next(path[cell], None)
                if precedent and precedent not in path:
                    path[precedent] = self.waiting_precedents(precedent)
                    continue
                if precedent and self.run_at[precedent] not in found:
                    found[self.run_at[precedent]] = self.fault(list(path), precedent)
                path.popitem()
                searched.add(cell)
                rows = self.waiting[cell[:2]]
                del rows[bisect_left(rows, -cell[2])]
        return list(found.values())

    @staticmethod
    def fault(path, repeated):
        cycle = [*path[path.index(repeated) :], repeated]
        places = [f"{sheet}!{get_column_letter(column)}{row}" for sheet, column, row in cycle]
        shown = places if len(places) <= 8 else [*places[:4], "…", *places[-3:]]
        return Fault("circular reference", places[0], " → ".join(shown))


def main(paths):
    """Print each workbook's faults, and return the exit code."""
    failed = False
    for path in paths:
        found = faults(path)
        print("\n".join(f"{path}: {fault}" for fault in found) or f"audited: {path}")
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
