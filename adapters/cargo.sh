# Cargo for the adapters that are workspaces of their own. Source scripts/common.sh first.
# shellcheck shell=bash

adapter_builds=${cache:?}/target

# usage: adapter_cargo ADAPTER COMMAND ARGUMENT...
# Clippy runs as the compiler, so that the heavy dependencies are built once for lints and tests.
adapter_cargo() (
    local name=$1 command=$2
    shift 2
    if [[ $name == miden && $(rustc --version) == 'rustc 1.95.'* ]]; then
        [[ -x $cache/rust-wasm/bin/rustc ]] || fail "Miden needs Rust 1.96: run scripts/setup cross"
        PATH=$cache/rust-wasm/bin:$PATH
    fi
    # Some of Miden's crates ask for 1.96.1, and build on 1.96.0.
    [[ $name != miden ]] || set -- --ignore-rust-version "$@"
    cd "adapters/$name" || exit
    CARGO_TARGET_DIR=$adapter_builds/$name RUSTC_WORKSPACE_WRAPPER=$(command -v clippy-driver) \
        CLIPPY_ARGS=-Dwarnings cargo "$command" --locked "$@"
)
