//! The names of ops and metrics, and the small numbers that stand for them.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::process;

/// Each has its own ids, so that tables indexed by them stay short.
#[derive(Clone, Copy)]
pub(crate) enum Family {
    Ops,
    Metrics,
}

#[derive(Debug)]
pub(crate) struct Name {
    pub(crate) text: Cow<'static, str>,
    pub(crate) unit: Cow<'static, str>,
    id: AtomicU32,
}

impl Name {
    pub(crate) const fn new(text: Cow<'static, str>, unit: Cow<'static, str>) -> Self {
        Self { text, unit, id: AtomicU32::new(0) }
    }

    /// Its id, or 0 before it has one. No table has anything at 0.
    #[inline(always)]
    pub(crate) fn id(&self) -> usize {
        self.id.load(Relaxed) as usize
    }

    /// Its id, which equal names share.
    pub(crate) fn assign_id(&self, family: Family) -> usize {
        if self.id() == 0 {
            process::lock(|process| {
                let ids = &mut process.ids[family as usize];
                let next = ids.len() as u32 + 1;
                let key = (self.text.to_string(), self.unit.to_string());
                self.id.store(*ids.entry(key).or_insert(next), Relaxed);
            });
        }
        self.id()
    }
}
