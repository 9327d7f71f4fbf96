//! Keeping system calls from getting more than their share.
//!
//! `/proc` does not tell a thread that runs from one that waits for a CPU. A waiting thread is found
//! where it last lost its CPU, and that is in a system call far more often than its time is: it has
//! woken up in one, or one has made the scheduler look for a better thread. So a sample of such a
//! thread is not always taken. Its CPU time then goes to its next sample.

use std::sync::atomic::Ordering;

use super::request::Request;
use crate::accounting::Runtime;
use crate::kernel::ptrace::{SystemCall, UserRegisters};

/// The calls that use next to no CPU time, however long they take.
const WAITING_CALLS: [libc::c_long; 10] = [
    libc::SYS_futex,
    libc::SYS_nanosleep,
    libc::SYS_clock_nanosleep,
    libc::SYS_ppoll,
    libc::SYS_pselect6,
    libc::SYS_epoll_pwait,
    libc::SYS_wait4,
    libc::SYS_waitid,
    libc::SYS_rt_sigtimedwait,
    libc::SYS_rt_sigsuspend,
];
/// A thread that is found in those calls for this many periods on end does spend its time there.
const WAITING_PERIODS: u64 = 6;

/// Whether to take a sample of a thread that has stopped with this runtime, in `call` if any.
pub(super) fn admits(
    call: Option<SystemCall>,
    runtime: Runtime,
    request: &Request,
    period_ns: u64,
) -> bool {
    let Some(call) = call else { return true };
    let weight_ns = request.account.unclaimed_ns(runtime.cpu_ns);
    let had_to_wait = runtime.turns != request.runtime.turns;
    if had_to_wait {
        let only_waits = WAITING_CALLS.contains(&call.number)
            || UserRegisters::OWN_WAITING_CALLS.contains(&call.number);
        // Calls cannot have taken longer than the thread has been in the kernel.
        let in_calls_ns = request.account.in_calls_ns.load(Ordering::Relaxed) + weight_ns;
        if in_calls_ns > request.kernel_ns || only_waits && weight_ns < WAITING_PERIODS * period_ns
        {
            return false;
        }
    }
    request.account.in_calls_ns.fetch_add(weight_ns, Ordering::Relaxed);
    true
}
