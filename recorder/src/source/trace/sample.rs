//! Taking one sample: stop the thread, repair what that broke, copy its stack, and let it go.

use std::fs::File;
use std::io;
use std::sync::atomic::Ordering;

use super::caution::Reason;
use super::outbox::Outbox;
use super::request::Request;
use super::thread::Settings;
use super::{bias, repair, transfer};
use crate::accounting::{Runtime, Stat, Status};
use crate::clock::now_ns;
use crate::kernel::ptrace::{StopError, Tracee, UserRegisters};
use crate::procfs;
use crate::stream::{Capture, Event, Kind, Sample};
use crate::task::Task;

pub(super) fn take(
    request: &Request,
    settings: Settings,
    outbox: &Outbox,
) -> Result<(), StopError> {
    let stopped = Tracee::stop(request.task.tid);
    if matches!(stopped, Err(StopError::Refused))
        && is_out_of_reach(request.task)
        && let Some(leader) = Stat::read(Task::leader(request.task.pid))
    {
        outbox.note_left_alone(&leader.name, Reason::Refused);
    }
    let tracee = stopped?;
    outbox.stops.add_one();
    // Whatever fails here, the thread's time goes to its next sample.
    let stopped_ns = now_ns();
    let _ = visit(&tracee, request, settings, outbox);
    request.account.stopped_ns.fetch_add(now_ns() - stopped_ns, Ordering::Relaxed);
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
        repair::repeat_if_interrupted(tracee, request.task, &mut registers, call)?;
    }
    // Now that the thread is off its CPU, this is exact.
    let runtime = Runtime::read(request.task).unwrap_or(request.runtime);
    request.account.turns_at_stop.store(runtime.turns, Ordering::Relaxed);
    if request.code.check(unwinding.pc) && bias::admits(call, runtime, request, settings.period_ns)
    {
        let stack = Capture::of_memory(unwinding, &memory, settings.stack_bytes);
        let push = |profile, weight, stack| {
            // The thread is still stopped, so the passes that are open now are those of the sample.
            let kind = Kind::Sample(Box::new(Sample::new(profile, weight, stack)));
            outbox
                .push(Event { cpu: Some(request.cpu), ..Event::new(now_ns(), request.task, kind) });
        };
        let faults_before = request.account.faults.fetch_max(request.faults, Ordering::Relaxed);
        if settings.weighs_faults && request.faults > faults_before {
            let page_bytes = rustix::param::page_size() as u64;
            push(1, (request.faults - faults_before) * page_bytes, stack.clone());
        }
        push(0, request.account.claim(runtime.cpu_ns), stack);
    }
    match call {
        Some(call) => {
            transfer::finish(tracee, request.task, &mut registers, &memory, &call, outbox)
        }
        None => Ok(()),
    }
}

/// Whether the kernel refused for good. It also refuses a thread that is ending, and one that
/// another of our workers has not quite let go of.
fn is_out_of_reach(task: Task) -> bool {
    let tracer = Status::read(task).and_then(|status| status.tracer());
    let has_other_tracer = tracer.is_some_and(|tid| {
        procfs::process_of(tid).is_some_and(|pid| pid as u32 != std::process::id())
    });
    let is_guarded = File::open(procfs::path(task.tid, "mem"))
        .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied);
    has_other_tracer || is_guarded && procfs::has_memory(task.tid)
}
