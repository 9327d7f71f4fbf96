//! Records a program on the Miden VM: guest stacks with source lines, and op histograms.
//!
//! Build a [`DebugExecutor`] as you would for Miden's debugger and give it to [`run`]. The
//! `perfolio-miden` program does that for a `.masm` file.

use std::collections::HashMap;
use std::sync::Arc;

use miden_core::operations::Operation;
use miden_debug_engine::debug_types::{Location, SourceManager};
use miden_debug_engine::processor::ExecutionError;
use miden_debug_engine::{DebugExecutor, LogicalStackFrame};
use perfolio_instrument::{Op, guest};

/// Miden's own instruments leave these cycles out.
const CONTROL_FLOW: &str = "<control flow>";

/// Runs the program to its end, and charges every cycle to its stack and its op.
///
/// The cycles that enter, leave or repeat a block have the op `<control flow>`, so the counts add up to
/// the executor's `cycle`, also after an error. Nothing is counted unless the instruments are on: under
/// `perfolio record`, or after [`perfolio_instrument::enable`].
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
    let (mut stack, mut ops) = (Stack::default(), HashMap::new());
    while !executor.stopped {
        let before = executor.cycle;
        executor.step()?;
        if executor.cycle > before {
            stack.follow(&executor.callstack.logical_frames(""), sources);
            let operation = executor.current_op;
            let op = ops.entry(operation.map(|op| op.op_code())).or_insert_with(|| op(operation));
            op.add((executor.cycle - before) as u64);
        }
    }
    Ok(())
}

/// Named as in Miden's reports: `push`, not `push(7)`.
fn op(operation: Option<Operation>) -> Op {
    let text = operation.map_or(CONTROL_FLOW.to_owned(), |operation| operation.to_string());
    Op::named(text.split_once('(').map_or(&*text, |(name, _)| name))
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
