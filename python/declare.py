"""Derives cffi's declarations from the public headers, at build time.

The headers' initializers are inline, so this also writes a C file that exports them:
`tl_call_default()` becomes `tl_call_initialize(tl_call *)`.
"""

import re
import subprocess
import sys
from pathlib import Path

import cffi

INITIALIZER = re.compile(r"^static inline (\w+) \1_default\(void\) \{$.*?^\}$", re.M | re.S)
LINE_MARKER = re.compile(r'^# \d+ "(.*)".*\n', re.M)


def own_text(compiler: str, folder: Path, includes: str) -> str:
    """The headers after the preprocessor, less what came from the system's."""
    command = [compiler, "-E", "-D__attribute__(x)=", f"-I{folder}", "-xc", "-"]
    done = subprocess.run(command, input=includes, stdout=subprocess.PIPE, text=True, check=True)
    pieces = LINE_MARKER.split(done.stdout)
    sources = zip(pieces[1::2], pieces[2::2], strict=True)
    return "".join(text for name, text in sources if Path(name).parent.name == "tomolith")


def main(compiler: str, folder: str, module: str, initializers: str) -> None:
    headers = sorted(Path(folder).glob("tomolith/*.h"))
    includes = "".join(f"#include <tomolith/{header.name}>\n" for header in headers)
    text = own_text(compiler, Path(folder), includes)
    definitions = "".join(
        f"TL_API void {name}_initialize({name} *made) {{ *made = {name}_default(); }}\n"
        for name in INITIALIZER.findall(text)
    )
    Path(initializers).write_text(includes + definitions)

    ffi = cffi.FFI()
    ffi.cdef(INITIALIZER.sub(r"void \1_initialize(\1 *made);", text))
    ffi.set_source("tomolith._declarations", None)
    ffi.emit_python_code(module)
    Path(module).touch()  # cffi leaves an unchanged file alone, and the build would never settle


if __name__ == "__main__":
    main(*sys.argv[1:])
