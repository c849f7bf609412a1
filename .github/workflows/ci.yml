name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # The recorder's tests and LeakSanitizer trace processes that they have started.
      options: --init --cap-add=SYS_PTRACE
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run
