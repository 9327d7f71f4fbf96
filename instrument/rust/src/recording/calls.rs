//! Recording callsites.

use perfolio_instrument_layout::v1::{self, record};

use super::log::Log;
use super::sparse::place;
use crate::storage::Word;

/// Calls into code that reports no end would pile up for ever.
const MAX_OPEN_CALLS: usize = 1 << 20;

/// For each argument, the calls that evaluated it and all its evaluations.
type Evaluations = &'static [[Word; 2]];

#[derive(Clone, Copy)]
struct Site {
    calls: &'static Word,
    evaluations: Evaluations,
}

struct Open {
    evaluations: Evaluations,
    /// One bit for each argument that this call has evaluated.
    evaluated: u64,
}

#[derive(Default)]
pub(crate) struct Calls {
    /// By the callsite's index.
    sites: Vec<Option<Site>>,
    open: Vec<Open>,
}

impl Calls {
    /// Fails if it needs [`Calls::prepare`].
    #[inline(always)]
    pub(crate) fn try_begin(&mut self, index: usize) -> Option<()> {
        let Site { calls, evaluations } = (*self.sites.get(index)?)?;
        (self.open.len() != self.open.capacity()).then_some(())?;
        self.open.push(Open { evaluations, evaluated: 0 });
        calls.increment();
        Some(())
    }

    /// Counts a call that is not opened. Fails if it needs [`Calls::prepare`].
    pub(crate) fn try_count_call(&self, index: usize) -> Option<()> {
        (*self.sites.get(index)?)?.calls.increment();
        Some(())
    }

    /// Counts an evaluation, if there is such an argument. Fails if it needs [`Calls::prepare`].
    pub(crate) fn try_count_evaluation(
        &self,
        index: usize,
        argument: usize,
        is_first: bool,
    ) -> Option<()> {
        if let Some([unique, all]) = (*self.sites.get(index)?)?.evaluations.get(argument) {
            all.increment();
            unique.set(unique.get().wrapping_add(is_first.into()));
        }
        Some(())
    }

    /// Makes the callsite's record, and room for one more open call.
    pub(crate) fn prepare(
        &mut self,
        index: usize,
        caller: &str,
        id: i64,
        arguments: usize,
        log: &mut Log,
    ) {
        place(&mut self.sites, index).get_or_insert_with(|| {
            let fields = [log.name(caller).into(), id as u64, 0];
            let zeros = 2 * arguments.min(v1::MAX_ARGUMENTS);
            let payload = log.append_padded(record::CALLSITE, &fields, zeros);
            Site { calls: &payload[2], evaluations: payload[3..].as_chunks().0 }
        });
        if self.open.len() >= MAX_OPEN_CALLS {
            self.open.drain(..MAX_OPEN_CALLS / 2);
        }
        self.open.reserve(1);
    }

    /// Fails if no call is open, or it has no such argument.
    #[inline(always)]
    pub(crate) fn evaluate(&mut self, argument: usize) -> Option<()> {
        let call = self.open.last_mut()?;
        let [unique, all] = call.evaluations.get(argument)?;
        let first = !call.evaluated >> argument & 1;
        call.evaluated |= 1 << argument;
        all.increment();
        unique.set(unique.get().wrapping_add(first));
        Some(())
    }

    /// Fails if no call is open.
    #[inline(always)]
    pub(crate) fn end(&mut self) -> Option<()> {
        self.open.pop().map(drop)
    }
}
