"""Start-up: refuse to serve on any FlashInfer but the locked one."""

from __future__ import annotations

import sys

from server import _flashinfer, kernels


def main() -> None:
    try:
        print(_flashinfer.verify())
    except _flashinfer.VersionMismatch as mismatch:
        sys.exit(f"error: {mismatch}")
    print(f"Attention backend: {kernels.attention_backend()}")


if __name__ == "__main__":
    main()
