"""xlwings' own worksheet-function machinery on any platform, with only the Windows layer stubbed.

It rewires xlwings, so it runs as a process of its own, which answers pickled requests on its standard streams.
"""

import atexit
import ctypes
import datetime
import io
import pickle
import sys
import types
from unittest.mock import MagicMock

MISSING, NOT_AVAILABLE, SPILL = -2147352572, -2146826246, -2146826243


class Excel:
    """Excel's side of a call."""

    def __init__(self, process):
        self.process = process
        self.functions, self.vba = pickle.load(process.stdout)

    def __getattr__(self, name):
        def call(*arguments):
            pickle.dump((name, [self.on_the_wire(argument) for argument in arguments]), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)

        return call

    def on_the_wire(self, value):
        """Ranges are tuples of rows, and every number is a float."""
        if isinstance(value, list):
            return tuple(map(self.on_the_wire, value))
        return float(value) if type(value) is int and value > -2e9 else value


def connect():
    import xlwings

    windows = "pythoncom pywintypes win32api win32con win32event win32gui win32process win32timezone win32com"
    parts = "client client.dynamic server server.dispatcher server.policy server.util"
    for name in (*windows.split(), *(f"win32com.{part}" for part in parts.split()), "xlwings._win32patch"):
        sys.modules[name] = MagicMock(__file__=name)
        parent, _, child = name.rpartition(".")
        if parent.startswith("win32com"):
            setattr(sys.modules[parent], child, sys.modules[name])
    for name in ("CDispatch", "DispatchBaseClass", "CoClassBaseClass"):
        setattr(sys.modules["win32com.client"], name, type(name, (), {}))
    sys.modules["xlwings._win32patch"].CoClassBaseClass = type("CoClassBaseClass", (), {})
    sys.modules["pywintypes"].TimeType = datetime.datetime
    sys.modules["win32com.server.util"].unwrap.side_effect = ValueError
    sys.modules["win32timezone"].TimeZoneInfo.utc.return_value = None
    ctypes.windll = ctypes.oledll = ctypes.PyDLL = MagicMock()

    from xlwings import _xlwindows, com_server, udfs

    atexit.unregister(_xlwindows.cleanup)
    xlwings.engines.add(xlwings.Engine(impl=_xlwindows.engine))
    xlwings.engines.active = xlwings.engines["excel"]
    xlwings.func, xlwings.arg, xlwings.ret = udfs.xlfunc, udfs.xlarg, udfs.xlret
    return com_server.XLPython(), udfs


def serve():
    server, udfs = connect()
    module = udfs.get_udf_module("kcsxl.udf", None)
    functions = {
        name: function.__xlfunc__ for name, function in vars(module).items() if hasattr(function, "__xlfunc__")
    }
    vba = io.StringIO()
    udfs.generate_vba_wrapper("kcsxl.udf", module, vba, types.SimpleNamespace(Name="book.xlsm"))
    reply = functions, vba.getvalue()
    while True:
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.flush()
        try:
            name, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        reply = server.CallUDF(
            "kcsxl.udf", name, (*arguments, *[MISSING] * (len(functions[name]["args"]) - len(arguments)))
        )


if __name__ == "__main__":
    serve()
