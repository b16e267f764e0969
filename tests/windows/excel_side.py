"""Excel's side of a worksheet function: xlwings' real server, started through its DLL as the add-in starts it.

pywin32 cannot send an error value and hides what type it receives, so values are laid out as VARIANTs by hand.
"""

import ctypes
import datetime
import struct
import tempfile
from ctypes import byref, c_long, c_uint64, c_void_p
from dataclasses import dataclass
from decimal import Decimal
from importlib import metadata
from pathlib import Path

import pythoncom
import pywintypes
from win32com.client import VARIANT
from win32com.server.policy import DesignatedWrapPolicy

_OLE = ctypes.WinDLL("oleaut32")
_OLE.SafeArrayCreate.restype = _OLE.SysAllocString.restype = c_void_p
_ARRAY = pythoncom.VT_ARRAY | pythoncom.VT_VARIANT
_VARIANT_BYTES = 24
_DAY_ZERO, _DAY = datetime.datetime(1899, 12, 30), datetime.timedelta(days=1)
_RANGE_INTERFACE = "{00020846-0000-0000-C000-000000000046}"


@dataclass(frozen=True)
class Error:
    code: int


NOT_AVAILABLE, SPILL, OMITTED = Error(0x800A07FA), Error(0x800A07FD), Error(0x80020004)


class Excel:
    """Its attributes are the worksheet functions, which take every argument or have it OMITTED."""

    def __init__(self, settings, workbook):
        """`settings` are the rows of the workbook's xlwings.conf sheet."""
        settings = {name.upper(): value for name, value in settings}
        python, self.module = Path(settings["INTERPRETER_WIN"]), settings["UDF MODULES"]
        name = f"xlwings64-{metadata.version('xlwings')}.dll"
        self.library = ctypes.WinDLL(str(next(f / name for f in python.parents[:2] if (f / name).exists())))
        paths = f"{settings['ADD_WORKBOOK_TO_PYTHONPATH']};{workbook};{workbook};;;;".replace("\\", "\\\\")
        code = f"import xlwings.utils;xlwings.utils.prepare_sys_path(\\\"{paths}\\\");xlwings.serve('$(CLSID)')"
        self.command = f'cmd.exe  /K ""{python}" -B -c "{code}""'.encode("mbcs", "replace")

    def __enter__(self):
        result = (c_uint64 * 3)()
        assert not self.library.XLPyDLLActivateAuto(result, self.command, 1), ctypes.wstring_at(result[1])
        self.server = result[1]
        self.call_udf = pythoncom.ObjectFromAddress(self.server, pythoncom.IID_IDispatch).GetIDsOfNames("CallUDF")
        return self

    def __exit__(self, *error):
        self.library.XLPyDLLActivateAuto((c_uint64 * 3)(), self.command, -1)

    def __getattr__(self, name):
        def call(*arguments):
            listed = _array([_packed(argument) for argument in arguments], [len(arguments)], lowest=0)
            backwards = ctypes.create_string_buffer(listed + _packed(name) + _packed(self.module))
            parameters = struct.pack("<QQII", ctypes.addressof(backwards), 0, 3, 0)
            result, fault = ctypes.create_string_buffer(_VARIANT_BYTES), (c_uint64 * 8)()
            invoke = ctypes.WINFUNCTYPE(c_long, c_long, c_void_p, c_long, ctypes.c_ushort, *[c_void_p] * 4)(6, "Invoke")
            status = invoke(c_void_p(self.server), self.call_udf, bytes(16), 0, 1, parameters, result, fault, None)
            assert status == 0, ctypes.wstring_at(fault[2]) if fault[2] else hex(status)
            return _unpacked(result.raw)

        return call


def _packed(value):
    match value:
        case None:
            kind, content = pythoncom.VT_EMPTY, bytes(8)
        case bool():
            kind, content = pythoncom.VT_BOOL, struct.pack("<q", -value)
        case int() | float():
            kind, content = pythoncom.VT_R8, struct.pack("<d", value)
        case Decimal():
            kind, content = pythoncom.VT_CY, struct.pack("<q", int(value * 10_000))
        case datetime.datetime():
            kind, content = pythoncom.VT_DATE, struct.pack("<d", (value - _DAY_ZERO) / _DAY)
        case str():
            kind, content = pythoncom.VT_BSTR, struct.pack("<Q", _OLE.SysAllocString(value))
        case Error():
            kind, content = pythoncom.VT_ERROR, struct.pack("<Q", value.code)
        case Range():
            value.sent = _for_com(value)
            kind, content = pythoncom.VT_DISPATCH, struct.pack("<Q", int(repr(value.sent).split()[-1][:-1], 16))
        case _:
            by_column = [_packed(cell) for column in zip(*value, strict=True) for cell in column]
            return _array(by_column, [len(value), len(value[0])], lowest=1)
    return struct.pack("<H6x8s8x", kind, content)


def _array(items, shape, lowest):
    bounds = (c_long * (2 * len(shape)))(*(number for size in shape for number in (size, lowest)))
    array, data = c_void_p(_OLE.SafeArrayCreate(pythoncom.VT_VARIANT, len(shape), bounds)), c_void_p()
    _OLE.SafeArrayAccessData(array, byref(data))
    ctypes.memmove(data, b"".join(items), _VARIANT_BYTES * len(items))
    _OLE.SafeArrayUnaccessData(array)
    return struct.pack("<H6xQ8x", _ARRAY, array.value)


def _unpacked(variant):
    """Only the types that a cell can hold: any other, such as VT_I8, fails."""
    kind, word = struct.unpack("<H6xQ8x", variant)
    (number,) = struct.unpack_from("<d", variant, 8)
    if kind != _ARRAY:
        return {
            pythoncom.VT_R8: lambda: number,
            pythoncom.VT_BSTR: lambda: ctypes.wstring_at(word) if word else "",
            pythoncom.VT_BOOL: lambda: bool(word & 0xFFFF),
            pythoncom.VT_DATE: lambda: _DAY_ZERO + number * _DAY,
        }[kind]()
    array, data, bound, shape = c_void_p(word), c_void_p(), c_long(), []
    for dimension in range(_OLE.SafeArrayGetDim(array)):
        _OLE.SafeArrayGetUBound(array, dimension + 1, byref(bound))
        shape.append(bound.value + 1)
    height, width = shape if len(shape) == 2 else (1, *shape)
    _OLE.SafeArrayAccessData(array, byref(data))
    cells = [
        _unpacked(ctypes.string_at(data.value + _VARIANT_BYTES * n, _VARIANT_BYTES)) for n in range(height * width)
    ]
    return [cells[row::height] for row in range(height)]


class Sheet:
    """As much of Excel's object model as xlwings uses to read a range. It counts the cells that are fetched."""

    _public_methods_, _public_attrs_ = ["Cells", "Range"], ["UsedRange", "Parent", "Application", "Hwnd"]

    def __init__(self, rows, top=1):
        self.rows, self.top, self.fetched = rows, top, 0
        self.Hwnd = ctypes.windll.user32.GetDesktopWindow()

    Parent = Application = property(lambda self: _for_com(self))

    @property
    def UsedRange(self):
        return _for_com(Range(self, self.top, 1, len(self.rows), len(self.rows[0])))

    def Cells(self, row, column):
        return _for_com(Range(self, row, column, 1, 1))

    def Range(self, first, last):
        first, last = (pythoncom.UnwrapObject(cell)._obj_ for cell in (first, last))
        return _for_com(Range(self, first.Row, first.Column, last.Row - first.Row + 1, last.Column - first.Column + 1))


class Range:
    _public_methods_, _public_attrs_ = [], ["Value", "Row", "Column", "Rows", "Columns", "Count", "Worksheet"]

    def __init__(self, sheet, top, left, height, width):
        self.sheet, self.Row, self.Column, self.height, self.width = sheet, top, left, height, width
        self.Count = height * width

    Worksheet = property(lambda self: _for_com(self.sheet))
    Rows = property(lambda self: _for_com(Range(self.sheet, self.Row, self.Column, self.height, 1)))
    Columns = property(lambda self: _for_com(Range(self.sheet, self.Row, self.Column, 1, self.width)))

    @property
    def Value(self):
        self.sheet.fetched += self.Count
        filled, blank = dict(enumerate(self.sheet.rows, self.sheet.top)), [None] * len(self.sheet.rows[0])
        columns = slice(self.Column - 1, self.Column - 1 + self.width)
        rows = [filled.get(row, blank)[columns] for row in range(self.Row, self.Row + self.height)]
        return rows[0][0] if self.Count == 1 else VARIANT(_ARRAY, rows)


class _AsRange(DesignatedWrapPolicy):
    """xlwings knows a range by the interface that its type information names."""

    library = pythoncom.CreateTypeLib2(3, str(Path(tempfile.gettempdir(), "range.tlb")))
    information = library.CreateTypeInfo("Range", pythoncom.TKIND_DISPATCH)
    information.SetGuid(pywintypes.IID(_RANGE_INTERFACE))
    information.LayOut()

    def _GetTypeInfoCount_(self):
        return 1

    def _GetTypeInfo_(self, index, locale):
        return 0, self.information.QueryInterface(pythoncom.IID_ITypeInfo)


def _for_com(thing):
    return pythoncom.WrapObject(_AsRange(thing), pythoncom.IID_IDispatch)
