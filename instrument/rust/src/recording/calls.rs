//! Recording callsites.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use perfolio_instrument_layout::v1::{self, record};

use crate::storage::{Fault, Log, Words};

/// Calls into code that reports no end would pile up for ever.
const MAX_OPEN_CALLS: usize = 1 << 20;

struct Site {
    caller: Box<str>,
    id: i64,
    arguments: usize,
    /// The calls, then two counts for each argument.
    counts: Words,
}

struct Open {
    evaluations: Words,
    /// One bit for each argument that this call has evaluated.
    evaluated: u64,
}

#[derive(Default)]
pub(crate) struct Calls {
    hasher: DefaultHashBuilder,
    sites: HashTable<Site>,
    open: Vec<Open>,
}

impl Calls {
    #[inline]
    pub(crate) fn begin(&mut self, caller: &str, id: i64, arguments: usize, log: &mut Log) {
        let same =
            |site: &Site| site.id == id && site.arguments == arguments && *site.caller == *caller;
        let known =
            self.sites.find(self.hasher.hash_one((id, caller)), same).map(|site| site.counts);
        let counts = known.unwrap_or_else(|| self.new_site(caller, id, arguments, log));
        counts[0].increment();
        if self.open.len() == MAX_OPEN_CALLS {
            self.forget_oldest();
        }
        self.open.push(Open { evaluations: &counts[1..], evaluated: 0 });
    }

    #[inline]
    pub(crate) fn evaluate(&mut self, argument: usize, log: &Log) {
        if let Some(call) = self.open.last_mut()
            && let Some([unique, all]) = call.evaluations.as_chunks().0.get(argument)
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
    fn new_site(&mut self, caller: &str, id: i64, arguments: usize, log: &mut Log) -> Words {
        let fields = [log.name(caller).into(), id as u64];
        let zeros = 1 + 2 * arguments.min(v1::MAX_ARGUMENTS);
        let counts = &log.append_padded(record::CALLSITE, &fields, zeros)[fields.len()..];
        let hash = |site: &Site| self.hasher.hash_one((site.id, &*site.caller));
        let site = Site { caller: caller.into(), id, arguments, counts };
        self.sites.insert_unique(hash(&site), site, hash);
        counts
    }
}
