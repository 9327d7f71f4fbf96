//! Taking one sample: stop the thread, repair what that broke, copy its stack, and let it go.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::code::KnownCode;
use super::outbox::Outbox;
use super::thread::{Account, Settings};
use super::{repair, transfer};
use crate::accounting::Runtime;
use crate::clock::now_ns;
use crate::kernel::ptrace::{StopError, SystemCall, Tracee, UserRegisters};
use crate::stream::{Capture, Event, Kind, Sample};
use crate::task::Task;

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

/// A thread that the watcher has just seen running, or ready to run.
pub(super) struct Request {
    pub(super) task: Task,
    pub(super) cpu: u32,
    pub(super) runtime: Runtime,
    pub(super) account: Arc<Account>,
    pub(super) code: Arc<KnownCode>,
}

pub(super) fn take(
    request: &Request,
    settings: Settings,
    outbox: &Outbox,
) -> Result<(), StopError> {
    let tracee = Tracee::stop(request.task.tid)?;
    outbox.stops.add_one();
    // Whatever fails here, the thread's time goes to its next sample.
    let _ = visit(&tracee, request, settings, outbox);
    tracee.release()
}

fn visit(
    tracee: &Tracee,
    request: &Request,
    settings: Settings,
    outbox: &Outbox,
) -> io::Result<()> {
    let (mut registers, memory) = (UserRegisters::read(tracee)?, tracee.memory()?);
    if tracee.is_in_exec {
        return repair::restore_privilege(tracee, &mut registers, &memory);
    }
    let (unwinding, call) = (registers.for_unwinding(), registers.system_call(tracee, &memory));
    if let Some(call) = &call {
        repair::repeat_if_interrupted(tracee, &mut registers, call)?;
    }
    // Now that the thread is off its CPU, this is exact.
    if let Some(runtime) = Runtime::read(request.task)
        && request.code.check(unwinding.pc)
        && !has_only_woken(call, runtime, request, settings)
    {
        let memory = copy_stack(&memory, unwinding.sp, settings.stack_bytes);
        let stack = Capture { registers: Some(unwinding), memory, ..Capture::default() };
        let sample = Sample { profile: 0, weight: request.account.claim(runtime.cpu_ns), stack };
        // The thread is still stopped, so the passes that are open now are those of the sample.
        let event = Event::new(now_ns(), request.task, Kind::Sample(Box::new(sample)));
        outbox.push(Event { cpu: Some(request.cpu), ..event });
    }
    match call {
        Some(call) => {
            transfer::finish(tracee, request.task, &mut registers, &memory, &call, outbox)
        }
        None => Ok(()),
    }
}

/// A thread that has woken up looks as runnable as one that runs, while it waits for a CPU. Its CPU
/// time was not spent in the call that it slept in.
fn has_only_woken(
    call: Option<SystemCall>,
    runtime: Runtime,
    request: &Request,
    settings: Settings,
) -> bool {
    let mut waiting = WAITING_CALLS.iter().chain(UserRegisters::OWN_WAITING_CALLS);
    call.is_some_and(|call| waiting.any(|number| *number == call.number))
        && runtime.turns != request.runtime.turns
        && request.account.unclaimed_ns(runtime.cpu_ns) < WAITING_PERIODS * settings.period_ns
}

/// The copy is shorter where the stack ends sooner.
fn copy_stack(memory: &File, sp: u64, bytes: usize) -> Vec<u8> {
    let mut copy = vec![0; bytes];
    let count = memory.read_at(&mut copy, sp).unwrap_or(0);
    copy.truncate(count);
    copy
}
