name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      # Some tests need root, and none may skip for that. As root, they run as a plain user too.
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" .ci/run
      - name: Give the files back, so that the cache can be saved
        if: always()
        run: sudo chown -R "$USER:" ~/.cache ~/.cargo ~/.rustup .
