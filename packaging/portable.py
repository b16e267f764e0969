"""Build the portable Windows zip, which needs no installer, rights or Python: python packaging/portable.py

It needs micromamba and this project's `portable` extra, and gives the zip the version of Python that runs it.
"""

import argparse
import compileall
import io
import json
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata, resources
from pathlib import Path
from py_compile import PycInvalidationMode

PROJECT = Path(__file__).resolve().parents[1]
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

PROGRAMS = {
    "Fit.exe": ["app"],
    "Live.exe": ["drop", "excel"],
    "Add shortcuts.exe": ["drop", "shortcut"],
    "kcsxl.exe": [],
}
"""Each runs kcsxl with these arguments, and then with its own."""
WITHOUT_A_CONSOLE = {"Fit.exe"}

READ_ME = {"Read me.txt": "portable.txt", "はじめにお読みください.txt": "portable.ja.txt"}

LIBRARIES = ("bzip2", "libexpat", "libffi", "liblzma", "libmpdec", "libzlib", "zstd")
"""What Python's own modules load, less what kcsxl has no use for: Tk, SQLite and OpenSSL."""
MICROSOFT_RUNTIME = "vc14_runtime"

NOT_OURS_TO_SHARE = ("xlwings/pro", "xlwings/xlwingslib.*", "[Pp]ythonwin")
"""xlwings PRO is not open source, and Pythonwin holds Microsoft's MFC."""
UNUSED_PACKAGES = ("bin", ".lock", "*.chm", "adodbapi", "isapi", "**/tests", "win32*/test", "win32*/[Dd]emos")
UNUSED_PYTHON = ("*.pdb", "test", "_test*", "idlelib", "turtledemo", "tkinter", "ensurepip", "lib2to3", "__pycache__")
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)


def build(output: Path, with_runtime: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "kcsxl")
        python, licences = folder / "python", folder / "licences"
        contents = add_python(python, licences, Path(scratch, "environment"), with_runtime)
        contents += add_packages(python, licences)
        contents += add_programs(folder, licences)
        write_text(licences / "Contents.txt", "\n".join(sorted(contents, key=str.casefold)) + "\n")
        for name, source in READ_ME.items():
            write_text(folder / name, Path(__file__).with_name(source).read_text("utf-8"))
        shutil.copy(PROJECT / "kcsxl" / "examples" / "delivery.csv", folder / "Example.csv")
        japanese = (PROJECT / "kcsxl" / "examples" / "delivery.ja.csv").read_text("utf-8")
        (folder / "サンプル.csv").write_text(japanese, "utf-8-sig")  # without the mark, Excel would show it garbled
        # xlwings runs Python with -B, and a shared folder may be read-only, so nothing would be compiled later.
        # Unpacking changes the files' times, which is why the compiled ones do not depend on them.
        compileall.compile_dir(
            python, quiet=2, workers=0, stripdir=str(folder), invalidation_mode=PycInvalidationMode.UNCHECKED_HASH
        )
        output.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for path in sorted(filter(Path.is_file, folder.rglob("*"))):
                archive.write(path, path.relative_to(scratch))


def add_python(python: Path, licences: Path, environment: Path, with_runtime: bool) -> list[str]:
    """conda-forge's build, taken from its packages as they were published, so that no path of this machine gets in."""
    channel = ["--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
    subprocess.run(["micromamba", "create", "-qy", "--prefix", environment, *channel, f"python={PYTHON}"], check=True)
    wanted = {"python", *LIBRARIES, *([MICROSOFT_RUNTIME] if with_runtime else [])}
    python.mkdir(parents=True)
    contents = []
    for record in (json.loads(path.read_text("utf-8")) for path in environment.glob("conda-meta/*.json")):
        if record["name"] not in wanted:
            continue
        package = Path(record["extracted_package_dir"])
        for binary in (*package.glob("*.exe"), *package.glob("*.dll"), *package.glob("Library/bin/*.dll")):
            shutil.copy(binary, python)
        for part in ("DLLs", "Lib") if record["name"] == "python" else ():
            shutil.copytree(package / part, python / part, ignore=shutil.ignore_patterns(*UNUSED_PYTHON))
        shutil.copytree(package / "info" / "licenses", licences / record["name"])
        contents.append(f"{record['name']} {record['version']}")

    # With this file Python takes no notice of any other that is installed, nor of its settings.
    paths = ["DLLs", "Lib", "packages", r"packages\win32", r"packages\win32\lib"]
    write_text(python / f"python{PYTHON.replace('.', '')}._pth", "\n".join(paths) + "\n")
    return contents


def add_packages(python: Path, licences: Path) -> list[str]:
    """uv installs them, because pip would read their requirements as for this machine."""
    packages = python / "packages"
    platform = ["--python", sys.executable, "--python-platform", "x86_64-pc-windows-msvc", "--link-mode", "copy"]
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--refresh-package", "kcsxl"]
    subprocess.run([*install, *platform, "--target", packages, PROJECT], check=True)
    private = ("*.dist-info/direct_url.json", "*.dist-info/uv_*.json")
    for pattern in (*NOT_OURS_TO_SHARE, *UNUSED_PACKAGES, *private):
        for path in list(packages.glob(pattern)):
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
    # Windows, and xlwings' add-in, look for these beside python.exe.
    for library in (*packages.glob("xlwings*.dll"), *packages.glob("pywin32_system32/*.dll")):
        library.rename(python / library.name)
    others = [found for found in metadata.distributions(path=[str(packages)]) if found.name != "kcsxl"]
    return [add_licences(distribution, licences) for distribution in others]


def add_programs(folder: Path, licences: Path) -> list[str]:
    """The launcher that pip uses. A .bat file would take the & in a dropped R&D.xlsx for a second command."""
    for name, arguments in PROGRAMS.items():
        kind, python = ("w64.exe", b"pythonw.exe") if name in WITHOUT_A_CONSOLE else ("t64.exe", b"python.exe")
        launcher = resources.files("distlib").joinpath(kind).read_bytes()
        script = io.BytesIO()
        with zipfile.ZipFile(script, "w") as archive:
            code = f"import sys\nfrom kcsxl.cli import main\nsys.argv[1:1] = {arguments}\nmain()\n"
            archive.writestr(zipfile.ZipInfo("__main__.py"), code)
        (folder / name).write_bytes(launcher + b"#!<launcher_dir>\\python\\" + python + b"\n" + script.getvalue())
    return [add_licences(metadata.distribution("distlib"), licences)]


def add_licences(distribution: metadata.Distribution, licences: Path) -> str:
    named = [file for file in distribution.files or () if LICENCE_FILE.match(file.name)]
    files = [file for file in named if Path(file.locate()).is_file() and file.suffix not in (".py", ".pyc", ".bas")]
    if not files:
        sys.exit(f"{distribution.name} comes with no licence, so it cannot be shipped.")
    (licences / distribution.name).mkdir()
    for number, file in enumerate(files, 1):
        shutil.copy(file.locate(), licences / distribution.name / f"{number}-{file.name}")
    return f"{distribution.name} {distribution.version}"


def write_text(path: Path, text: str) -> None:
    path.write_text(text, "utf-8", newline="\r\n")


if __name__ == "__main__":
    version = runpy.run_path(str(PROJECT / "kcsxl" / "version.py"))["__version__"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=PROJECT / "dist" / f"kcsxl-{version}-windows.zip")
    parser.add_argument(
        "--with-microsoft-runtime",
        action="store_true",
        help="include the Visual C++ runtime, which only a holder of a Visual Studio licence may pass on",
    )
    given = parser.parse_args()
    build(given.output, given.with_microsoft_runtime)
    print(f"Wrote {given.output}")
