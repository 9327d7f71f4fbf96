//! Records a program on the Miden VM: guest stacks with source lines, and op histograms.
//!
//! Build a [`DebugExecutor`] as you would for Miden's debugger and give it to [`run`]. The
//! `perfolio-miden` program does that for a `.masm` file.

use std::collections::HashMap;
use std::sync::Arc;

use miden_core::operations::Operation;
use miden_debug_engine::debug_types::{Location, SourceManager};
use miden_debug_engine::processor::{Continuation, ExecutionError};
use miden_debug_engine::{DebugExecutor, LogicalStackFrame};
use perfolio_instrument::{Op, guest, guest_scope};

/// Miden's own instruments leave these cycles out.
const CONTROL_FLOW: &str = "<control flow>";

/// Runs the program to its end, and charges every cycle to its stack and its op.
///
/// The cycles that enter, leave or repeat a block have the op `<control flow>`, so the counts add up to
/// the executor's `cycle`, also after an error. Nothing is counted unless the instruments are on: under
/// `perfolio record`, or after [`perfolio_instrument::enable`].
///
/// Under `perfolio record`, each op also gets its time. The debugger tells a cycle's stack only after
/// the cycle, so that time is shown under the stack of the cycle before.
///
/// ```no_run
/// # use miden_debug_engine::{DebugExecutor, debug_types::SourceManager};
/// # fn profile(executor: &mut DebugExecutor, sources: &dyn SourceManager) -> std::io::Result<()> {
/// perfolio_instrument::enable();
/// let outcome = perfolio_miden::run(executor, sources);
/// perfolio_instrument::snapshot().write_bundle("miden.perfolio")?;
/// # Ok(())
/// # }
/// ```
///
/// Cost: that of the debugger's stepping, which is far slower than the plain processor.
pub fn run(
    executor: &mut DebugExecutor,
    sources: &dyn SourceManager,
) -> Result<(), ExecutionError> {
    guest::set_unit("cycles");
    let (mut stack, mut ops) = (Stack::default(), Ops::default());
    while !executor.stopped {
        let before = executor.cycle;
        let next = ops.of(next_operation(executor));
        step(executor, next)?;
        if executor.cycle > before {
            stack.follow(&executor.callstack.logical_frames(""), sources);
            ops.of(executor.current_op).add((executor.cycle - before) as u64);
        }
    }
    Ok(())
}

/// The scope holds only the step, so that following the stack is no part of the guest's time.
fn step(executor: &mut DebugExecutor, op: &Op) -> Result<(), ExecutionError> {
    guest_scope!();
    // This makes it the current op. It is counted once the step has succeeded.
    op.add(0);
    executor.step().map(drop)
}

/// The operation of the next cycle; `None` for control flow.
fn next_operation(executor: &DebugExecutor) -> Option<Operation> {
    let context = executor.resume_ctx.as_ref()?;
    let next = context.continuation_stack().iter_continuations_for_next_clock().last()?;
    let Continuation::ResumeBasicBlock { node_id, batch_index, op_idx_in_batch } = next else {
        return None;
    };
    let block = context.current_forest().get_node_by_id(*node_id)?.get_basic_block()?;
    block.op_batches().get(*batch_index)?.ops().get(*op_idx_in_batch).copied()
}

/// By their opcodes.
#[derive(Default)]
struct Ops(HashMap<Option<u8>, Op>);

impl Ops {
    /// Named as in Miden's reports: `push`, not `push(7)`.
    fn of(&mut self, operation: Option<Operation>) -> &Op {
        self.0.entry(operation.map(|operation| operation.op_code())).or_insert_with(|| {
            let text = operation.map_or(CONTROL_FLOW.to_owned(), |operation| operation.to_string());
            Op::named(text.split_once('(').map_or(&*text, |(name, _)| name))
        })
    }
}

/// The frames that are on the guest stack.
#[derive(Default)]
struct Stack {
    frames: Vec<(Arc<str>, Option<Location>)>,
}

impl Stack {
    fn follow(&mut self, frames: &[LogicalStackFrame], sources: &dyn SourceManager) {
        let same = self.frames.iter().zip(frames).take_while(|((name, location), frame)| {
            **name == *frame.name() && location.as_ref() == frame.assembly_location()
        });
        let kept = same.count();
        self.frames.drain(kept..).for_each(|_| guest::pop());
        for frame in &frames[kept..] {
            // The debugger takes a path's leading `::` off, except where the frame is inlined.
            let name = frame.name().trim_start_matches("::");
            match frame.resolved(sources) {
                Some(place) => {
                    let file = place.source_file.uri().path();
                    guest::add_source(file, place.source_file.as_str());
                    guest::push_at(name, file, place.line);
                }
                None => guest::push(name),
            }
            self.frames.push((frame.name().into(), frame.assembly_location().cloned()));
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        self.frames.iter().for_each(|_| guest::pop());
    }
}
