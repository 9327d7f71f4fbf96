//! What the unwinder remembers of each binary.

use std::sync::{Arc, Weak};

use hashbrown::HashMap;

use crate::binary::{Binary, BinaryId};

/// Something about each binary, which is dropped some time after the binary is.
pub(super) struct PerBinary<T> {
    entries: HashMap<BinaryId, (Weak<Binary>, T)>,
}

impl<T> Default for PerBinary<T> {
    fn default() -> Self {
        Self { entries: HashMap::new() }
    }
}

impl<T> PerBinary<T> {
    pub(super) fn get(&self, id: BinaryId) -> Option<&T> {
        self.entries.get(&id).map(|(_, value)| value)
    }

    pub(super) fn get_or_make(&mut self, binary: &Arc<Binary>, make: impl FnOnce() -> T) -> &mut T {
        if !self.entries.contains_key(&binary.id) {
            self.entries.retain(|_, (binary, _)| binary.strong_count() > 0);
        }
        &mut self.entries.entry(binary.id).or_insert_with(|| (Arc::downgrade(binary), make())).1
    }
}
