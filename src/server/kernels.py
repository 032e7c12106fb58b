"""Chooses kernels by what the locked FlashInfer has."""

from __future__ import annotations

from packaging.version import Version

from server import _flashinfer

# The pin's `follow` field keeps this at the locked version.
TUNED_FOR = "0.6.4"


def attention_backend() -> str:
    # A feature gate is no site: it stays as it is in a bump.
    backend = "fused" if _flashinfer.at_least("0.6.4") else "split"
    is_tuned = Version(TUNED_FOR) == Version(_flashinfer.VERSION)
    return backend if is_tuned else f"{backend} (untuned)"
