//! Telling equal names apart.

use hashbrown::HashMap;

/// Hands out distinct names: the first `vm` stays `vm`, the next becomes `vm (2)`, and so on.
#[derive(Debug, Default)]
pub struct Numbering {
    /// Every name handed out, with the last number that was tried after it.
    last_numbers: HashMap<String, u32>,
}

impl Numbering {
    /// Keeps a name from being handed out.
    pub(crate) fn reserve(&mut self, name: &str) {
        self.last_numbers.entry_ref(name).or_insert(1);
    }

    /// The name itself if it is still free, or else the name with the next free number.
    pub fn unique(&mut self, name: &str) -> String {
        let mut candidate = name.to_owned();
        while self.last_numbers.contains_key(&candidate) {
            let number = self.last_numbers.entry_ref(name).or_insert(1);
            *number += 1;
            candidate = format!("{name} ({number})");
        }
        self.last_numbers.insert(candidate.clone(), 1);
        candidate
    }
}
