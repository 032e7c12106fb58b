# Builds every image with no Pants. The matrix comes from the checked-in bake file.
on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  list:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.list.outputs.matrix }}
    steps:
      - uses: actions/checkout@v7
      - id: list
        run: |
          each='.target | to_entries[] | {target: .key, platform: .value.platforms[]}'
          echo "matrix=$(jq -c "[$each]" src/docker/docker-bake.json)" >> "$GITHUB_OUTPUT"

  build:
    needs: list
    strategy:
      matrix:
        include: ${{ fromJSON(needs.list.outputs.matrix) }}
    runs-on: ${{ matrix.platform == 'linux/arm64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    steps:
      - uses: actions/checkout@v7
      - run: docker buildx bake --file src/docker/docker-bake.json --set "*.platform=$PLATFORM" "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
          PLATFORM: ${{ matrix.platform }}
