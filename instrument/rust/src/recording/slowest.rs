//! Keeping the longest calls of one pass node, with their subjects.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use perfolio_instrument_layout::v1::record;

use super::log::Log;
use crate::storage::{Words, text_words, write_text};

const KEPT: usize = 5;

const START: usize = 1;
const DURATION: usize = 2;
const SUBJECT: usize = 3;

static RESETS: AtomicU32 = AtomicU32::new(0);

/// Makes every thread start its lists again.
pub(crate) fn forget_slowest() {
    RESETS.fetch_add(1, Relaxed);
}

#[derive(Default)]
pub(super) struct Slowest {
    /// The least duration that would be kept.
    threshold: u64,
    resets: u32,
    instances: Vec<Words>,
}

impl Slowest {
    /// Whether a call this long would be kept: it beats a kept one, or fewer than [`KEPT`] are kept.
    #[inline(always)]
    pub(super) fn is_long(&self, duration: u64) -> bool {
        duration >= self.threshold
    }

    #[inline]
    pub(super) fn wants(&self, duration: u64) -> bool {
        self.is_long(duration) || self.resets != RESETS.load(Relaxed)
    }

    #[cold]
    pub(super) fn keep(
        &mut self,
        node: u32,
        start: u64,
        duration: u64,
        subject: &str,
        log: &mut Log,
    ) {
        let resets = RESETS.load(Relaxed);
        if std::mem::replace(&mut self.resets, resets) != resets {
            self.instances.iter().for_each(|instance| instance[DURATION].set(0));
        }
        let mut vacated = None;
        if self.instances.len() == KEPT {
            vacated = self.instances.pop();
        }
        // An instance counts as absent while it is rewritten.
        vacated.iter().for_each(|instance| instance[DURATION].set(0));
        let needed = text_words(subject);
        let instance = vacated.filter(|old| old.len() - SUBJECT >= needed).unwrap_or_else(|| {
            log.append_padded(record::INSTANCE, &[node.into(), 0, 0], needed.next_power_of_two())
        });
        instance[START].set(start);
        write_text(&instance[SUBJECT..], subject);
        instance[DURATION].publish(duration + 1);
        self.instances.push(instance);
        self.instances.sort_unstable_by_key(|instance| std::cmp::Reverse(instance[DURATION].get()));
        self.threshold = self.instances.get(KEPT - 1).map_or(0, |last| last[DURATION].get());
    }
}
