name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    name: Pants ${{ matrix.pants }} with ${{ matrix.resolver }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        pants: ["2.17.1", "2.27.0", "2.30.0", "2.31.0", "2.32.0", "2.33.0"]
        resolver: [pex]
        include:
          - {pants: "2.32.0", resolver: uv}
          - {pants: "2.33.0", resolver: uv}
    env:
      TEST_PANTS: pants
      TEST_PANTS_VERSION: ${{ matrix.pants }}
      TEST_PANTS_RESOLVER: ${{ matrix.resolver }}
      TEST_REQUIRE_DOCKER: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the standard Pants launcher
        run: |
          curl --proto '=https' --tlsv1.2 -fsSL https://static.pantsbuild.org/setup/get-pants.sh | bash
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
      - run: ./run-tests
