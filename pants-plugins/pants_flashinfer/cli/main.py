"""The entry point. Little is imported here, because loading the rest takes longer than a check."""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

from pants_flashinfer.cli.invocation import Invocation
from pants_flashinfer.cli.last_pass import repeat_last_pass
from pants_flashinfer.core.base.findings import PinError

_INTERRUPTED = 130


def main() -> NoReturn:
    # The process is short, and makes next to no cycles.
    gc.disable()
    try:
        stdout, stderr, code = _run()
    except KeyboardInterrupt:
        stdout, stderr, code = "", "", _INTERRUPTED
    for text, stream in (stdout, sys.stdout), (stderr, sys.stderr):
        with suppress(BrokenPipeError):
            stream.buffer.write(
                f"{text}\n".encode(stream.encoding, "backslashreplace") if text else b""
            )
            stream.flush()
    # Freeing every object would add a tenth to the time.
    os._exit(code)


def _run() -> tuple[str, str, int]:
    if not hasattr(os, "fork"):
        return "", "pants-flashinfer needs Linux or macOS. On Windows, run it in WSL.", 1
    if repeated := repeat_last_pass():
        return repeated
    from pants_flashinfer.cli.arguments import parse

    options = parse(sys.argv[1:])
    try:
        invocation = Invocation.of(options.root, getattr(options, "staged", False))
        tree = invocation.tree()
        with tree.looking_ahead():
            from pants_flashinfer.cli.commands import run

            return run(options, tree, invocation.program)
    except PinError as e:
        from pants_flashinfer.core.report.output import refusal

        title = "Nothing was checked" if options.command == "check" else "Nothing was written"
        return refusal(e, options.format, title)
