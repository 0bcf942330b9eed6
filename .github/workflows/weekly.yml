name: weekly

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test-full:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # For the network namespace that the test's Slurm runs in, and the mounts of the bare system.
      options: --init --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined
    timeout-minutes: 180
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git make
      - uses: actions/checkout@v6
      - run: git config --global --add safe.directory '*'
      - run: make reproduce QUICK=1 CMAKE_FLAGS=-DQKSPEC_WERROR=ON
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make test-full
        env:
          QKSPEC_REQUIRE_CONDA: "1"
      - uses: actions/upload-artifact@v6
        with:
          name: package
          path: build/qkspec_*.deb
