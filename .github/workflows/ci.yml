name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          # The last is the default. .ci/steps/packages uses the other too.
          java-version: |
            25
            17
          cache: maven
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: github.event_name == 'push' || github.event_name == 'pull_request'
        run: .ci/run
        timeout-minutes: 20
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: .ci/run --all
        env:
          CHROMIUM: google-chrome
