name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: rust:1-bookworm
      # Browsers crash in Docker's default 64 MB of shared memory.
      options: --shm-size 2g
    env:
      CARGO_INCREMENTAL: "0"
    steps:
      - uses: actions/checkout@v4
        with:
          # scripts/check-install has Cargo fetch from this clone, which must not be shallow.
          fetch-depth: 0
      - name: Prepare the container
        id: container
        # The runner's user owns the checkout and HOME; git and Firefox refuse that as root.
        run: |
          chown -R "$(id -u):$(id -g)" "$GITHUB_WORKSPACE" "$HOME"
          echo "rust=$(rustc --version | cut -d ' ' -f 2)" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        with:
          path: |
            /usr/local/cargo/bin/geckodriver
            /usr/local/cargo/registry
            target
          key: cargo-${{ steps.container.outputs.rust }}-${{ hashFiles('Cargo.lock') }}
          restore-keys: cargo-${{ steps.container.outputs.rust }}-
      - run: .ci/run
