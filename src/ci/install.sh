#!/usr/bin/env bash
# What a CI runner without Pants does: it reads the checked-in env file.
set -euo pipefail

source "$(dirname "$0")/flashinfer.env"
python3 -m pip install "flashinfer-python==${FLASHINFER_VERSION}"
