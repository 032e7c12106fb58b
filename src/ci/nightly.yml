# A workflow as a serving project writes one. The default and its description are sites.
on:
  workflow_dispatch:
    inputs:
      flashinfer_version:
        description: "FlashInfer to test against (default: 0.6.4)"
        default: "0.6.4"

jobs:
  smoke:
    runs-on: ubuntu-latest
    steps:
      - run: pip install "flashinfer-python==${FLASHINFER_VERSION}"
        env:
          FLASHINFER_VERSION: ${{ inputs.flashinfer_version }}
