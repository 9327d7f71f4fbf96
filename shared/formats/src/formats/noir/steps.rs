//! The Brillig opcodes that one execution ran.

use std::collections::BTreeMap;

use perfolio_bundle::StackId;

use super::bytecode::Function;
use super::locations::StackResolver;
use super::opcodes::{OpCounts, exact_profile, with_kind};
use crate::error::{Fault, Result};
use crate::reader::output::{ReaderOutput, Weights};

/// How often an execution ran one Brillig opcode under one chain of calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoirSteps {
    /// The position of the Brillig function in the program.
    pub brillig_function: usize,
    /// The positions of the calls in that function, outermost first, and last that of the opcode.
    pub call_stack: Vec<usize>,
    /// How often it ran.
    pub count: u64,
}

/// Adds a profile for each function that ran, and returns the steps by kind of opcode.
pub(super) fn store(
    steps: &[NoirSteps],
    functions: &[(&str, &Function)],
    resolver: &mut StackResolver<'_, '_>,
    output: &mut ReaderOutput<'_>,
) -> Result<OpCounts> {
    let (mut profiles, mut ops) = (BTreeMap::<usize, Weights>::new(), OpCounts::new());
    for NoirSteps { brillig_function: index, call_stack, count } in steps {
        let found = functions.get(*index).zip(call_stack.last());
        let found = found.and_then(|((name, function), at)| Some((name, function.kind(*at)?)));
        let (name, kind) = found.ok_or_else(|| {
            Fault::malformed(format!(
                "a step lies at {call_stack:?} in Brillig function {index}, where the program has \
                 no opcode"
            ))
        })?;
        let mut stack = StackId::EMPTY;
        for opcode in call_stack {
            let place = resolver.brillig(*index, *opcode, output)?;
            let frames: Vec<_> = output.builder.tables().walk(place).collect();
            stack = frames
                .into_iter()
                .rev()
                .try_fold(stack, |stack, frame| output.push(stack, frame))?;
        }
        profiles
            .entry(*index)
            .or_default()
            .add(with_kind(stack, Some(kind), output)?, (*count).into())?;
        *ops.entry((output.string(name)?, output.string(kind)?)).or_default() += count;
    }
    if !profiles.is_empty() {
        output.run.inform("The executed profiles and the op counts are of the steps that ran.");
    }
    for (index, weights) in profiles {
        weights.store(
            exact_profile(format!("executed: {}", functions[index].0), "steps"),
            &mut output.run,
        );
    }
    Ok(ops)
}
