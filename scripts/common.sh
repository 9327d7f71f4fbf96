# What the scripts share. Sourcing it moves to the repository's root.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${PERFOLIO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perfolio}
PATH=$cache/tools/bin:$PATH

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 2
}

heading() {
    printf '\n== %s\n' "$*" >&2
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "scripts/$(basename "$0")"
}

has() {
    command -v "$1" >/dev/null
}

# The release, the install check and the benchmarks share a folder, so that one build serves all.
use_release_folder() {
    export CARGO_TARGET_DIR=$cache/target/release-check
    local manifest owner=$CARGO_TARGET_DIR/checkout
    # Cargo goes by file times, and would take another checkout's build for this one's.
    if [[ -f $owner && $(<"$owner") != "$PWD" ]]; then
        for manifest in Cargo.toml bench/*/Cargo.toml; do
            cargo clean --quiet --release --workspace --manifest-path "$manifest"
        done
    fi
    mkdir -p "$CARGO_TARGET_DIR"
    echo "$PWD" >"$owner"
}

# usage: run_steps FUNCTION NAME...
# Calls the function with each name, also after one has failed, and ends with a summary.
run_steps() {
    local step name began summary='' failed=0
    step=$1
    shift
    for name; do
        heading "$name"
        began=$SECONDS
        # As the condition of an `if`, a step would run on after its first failing command.
        set +e
        (
            set -e
            "$step" "$name"
        )
        local status=$? verdict=ok
        set -e
        ((status == 0)) || verdict=FAILED failed=1
        summary+=$(printf '%-7s %4d s  %s' "$verdict" $((SECONDS - began)) "$name")$'\n'
    done
    heading summary
    printf '%s' "$summary" >&2
    return "$failed"
}
