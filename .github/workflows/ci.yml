name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v6
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run
        env:
          QKSPEC_REQUIRE_AUTHOR: "1"
      - name: Put the verdicts in the job summary
        if: always() && hashFiles('results/latest/verdicts.md') != ''
        run: cat results/latest/verdicts.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: verdicts
          path: results/latest
