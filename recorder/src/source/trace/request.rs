//! What the watcher tells a worker.

use std::sync::Arc;

use super::thread::Account;
use crate::accounting::Runtime;
use crate::source::code::KnownCode;
use crate::task::Task;

/// A thread that the watcher has just seen running, or ready to run.
pub(super) struct Request {
    pub(super) task: Task,
    pub(super) cpu: u32,
    pub(super) runtime: Runtime,
    /// How much of that was in the kernel, roughly.
    pub(super) kernel_ns: u64,
    pub(super) faults: u64,
    pub(super) account: Arc<Account>,
    pub(super) code: Arc<KnownCode>,
}
