//! Recording callsites.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use perfolio_instrument_layout::v1::{self, record};

use super::same_bytes;
use crate::storage::{Fault, Log, Word};

/// Calls into code that reports no end would pile up for ever.
const MAX_OPEN_CALLS: usize = 1 << 20;
const RECENT_BITS: u32 = 12;

struct Site {
    caller: Box<[u8]>,
    id: i64,
    arguments: usize,
    calls: &'static Word,
    /// For each argument, the calls that evaluated it and all its evaluations.
    evaluations: &'static [[Word; 2]],
}

struct Open {
    evaluations: &'static [[Word; 2]],
    /// One bit for each argument that this call has evaluated.
    evaluated: u64,
}

#[derive(Default)]
pub(crate) struct Calls {
    sites: Vec<Site>,
    /// Positions in `sites`, by the position of the caller's name, the id and the arguments.
    known: HashMap<(u32, i64, usize), u32, RandomState>,
    /// Guesses at those positions, by the name's address and the id. Empty before the first call.
    recent: Vec<u32>,
    open: Vec<Open>,
}

impl Calls {
    #[inline(always)]
    pub(crate) fn begin(&mut self, caller: &[u8], id: i64, arguments: usize, log: &mut Log) {
        let mixed = (caller.as_ptr().addr() as u64).rotate_left(20) ^ id as u64;
        let guess = (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS)) as usize;
        let site = self.recent.get(guess).and_then(|site| self.sites.get(*site as usize));
        let same = |site: &&Site| {
            site.id == id && site.arguments == arguments && same_bytes(&site.caller, caller)
        };
        let &Site { calls, evaluations, .. } = match site.filter(same) {
            Some(site) => site,
            None => self.site(guess, caller, id, arguments, log),
        };
        calls.increment();
        if self.open.len() == MAX_OPEN_CALLS {
            self.forget_oldest();
        }
        self.open.push(Open { evaluations, evaluated: 0 });
    }

    #[inline]
    pub(crate) fn evaluate(&mut self, argument: usize, log: &Log) {
        if let Some(call) = self.open.last_mut()
            && let Some([unique, all]) = call.evaluations.get(argument)
        {
            all.increment();
            if call.evaluated & 1 << argument == 0 {
                call.evaluated |= 1 << argument;
                unique.increment();
            }
        } else {
            log.fault(Fault::StrayEvaluation);
        }
    }

    #[inline]
    pub(crate) fn end(&mut self, log: &Log) {
        if self.open.pop().is_none() {
            log.fault(Fault::StrayEnd);
        }
    }

    #[cold]
    fn forget_oldest(&mut self) {
        self.open.drain(..MAX_OPEN_CALLS / 2);
    }

    #[cold]
    fn site(
        &mut self,
        guess: usize,
        caller: &[u8],
        id: i64,
        arguments: usize,
        log: &mut Log,
    ) -> &Site {
        let name = log.name(&String::from_utf8_lossy(caller));
        let position = *self.known.entry((name, id, arguments)).or_insert_with(|| {
            let zeros = 2 * arguments.min(v1::MAX_ARGUMENTS);
            let payload = log.append_padded(record::CALLSITE, &[name.into(), id as u64, 0], zeros);
            let (calls, evaluations) = (&payload[2], payload[3..].as_chunks().0);
            self.sites.push(Site { caller: caller.into(), id, arguments, calls, evaluations });
            self.sites.len() as u32 - 1
        });
        self.recent.resize(1 << RECENT_BITS, 0);
        self.recent[guess] = position;
        &self.sites[position as usize]
    }
}
