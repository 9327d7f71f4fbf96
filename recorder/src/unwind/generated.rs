//! What a jitdump tells of the frames of generated code.

use hashbrown::HashMap;
use perfolio_symbols::gimli::UnwindContext;

use super::knowledge::Knowledge;
use super::read_ahead::{self, Ahead};
use super::tables::rule_at;
use crate::arch::Architecture;
use crate::jit::{Function, ProcessCode};

/// All that is remembered is dropped at this many addresses.
const MAX_KNOWN_ADDRESSES: usize = 100_000;

/// The generated code of a process, and the time at which its stack is walked.
pub(super) type Moment<'a> = Option<(&'a ProcessCode, u64)>;

/// It serves all processes.
#[derive(Default)]
pub(super) struct GeneratedRules {
    /// By the id of a function, an offset in it, and whether that is in a call.
    known: HashMap<(u64, u64, bool), Knowledge>,
    context: Box<UnwindContext<usize>>,
}

impl GeneratedRules {
    /// `None` unless the function at this address is in the part of a jitdump that has been written.
    pub(super) fn at<A: Architecture>(
        &mut self,
        moment: Moment,
        address: u64,
        is_in_call: bool,
    ) -> Option<&Knowledge> {
        let (process, time_ns) = moment?;
        let (function, offset) = process.dumped_function(address, time_ns)?;
        if self.known.len() == MAX_KNOWN_ADDRESSES {
            self.known.clear();
        }
        Some(self.known.entry((function.id, offset, is_in_call)).or_insert_with(|| {
            let tables = function.unwind_tables();
            match tables.and_then(|tables| rule_at::<A>(tables, offset, &mut self.context)) {
                Some(rule) => Knowledge::Tables(rule),
                None => Knowledge::Instructions(read_on::<A>(&function, offset, is_in_call)),
            }
        }))
    }
}

fn read_on<A: Architecture>(function: &Function, offset: u64, is_in_call: bool) -> Ahead {
    // V8 keeps frame pointers, and its functions pop their arguments as they return.
    let Some((_, code)) = function.code().filter(|_| !function.is_from_v8()) else {
        return Ahead::Unclear;
    };
    let read = |offsets: std::ops::Range<u64>| {
        let rest = code.get(offsets.start as usize..)?;
        Some(rest[..rest.len().min((offsets.end - offsets.start) as usize)].to_vec())
    };
    match read_ahead::from_code::<A>(read, offset, is_in_call) {
        ahead @ (Ahead::Returns(_) | Ahead::MayReturn(_)) => ahead,
        _ => Ahead::Unclear,
    }
}
