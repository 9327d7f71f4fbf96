//! Passes that do no work of their own.

/// rustc's steps that wait for its other threads, whose passes hold the same time again.
const ONLY_WAITING: [&str; 5] = [
    "finish_ongoing_codegen",
    "join_worker_thread",
    "query_blocked",
    "LLVM_passes",
    "LLVM_thinlto",
];

/// Whether a pass's self time is known to be spent waiting for other passes, even where the run has
/// no record of waits.
pub fn only_waits(pass: &str) -> bool {
    ONLY_WAITING.contains(&pass)
}
