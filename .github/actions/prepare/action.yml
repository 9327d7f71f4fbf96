name: Prepare
description: Chooses the toolchain, restores the cache and lets a plain user record

runs:
  using: composite
  steps:
    # The oldest supported Rust. A newer clippy would also fail unchanged code on its new lints.
    - shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --component rustfmt,clippy
        rustup default "$version"
    # Ubuntu forbids perf_event_open and user namespaces to plain users; these are the kernel's defaults.
    - shell: bash
      run: sudo sysctl --ignore kernel.perf_event_paranoid=2 kernel.apparmor_restrict_unprivileged_userns=0
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cache/perfolio
          ~/.cargo/registry
        key: ${{ github.job }}-${{ runner.arch }}-${{ hashFiles('**/Cargo.lock', 'scripts/setup') }}
        restore-keys: ${{ github.job }}-${{ runner.arch }}-
