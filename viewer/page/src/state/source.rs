//! Which data is open: hosted files, a link's own data, an export's, or local files.

use js_sys::Array;
use perfolio_analysis::units;
use perfolio_viewer_protocol::{Arrangement, Input, Key, Opened, Route};
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, Blob, File};

use crate::browser;

const EMBEDDED: [&str; 2] = ["0.perfolio", "1.perfolio"];

/// Where the data comes from: the address's keys, then local files. The key `file` tells one choice
/// of local files from another.
#[derive(Clone, Default)]
pub(super) struct Source {
    pub(super) keys: Route,
    files: Vec<File>,
    /// How many inputs come before; `None` leaves that to the worker.
    split: Option<u32>,
}

impl Source {
    /// Browsers keep a chosen file in the history by reference, so a reload can read it again.
    pub(super) fn to_state(&self) -> JsValue {
        Array::of2(&self.split.into(), &self.files.iter().collect::<Array>()).into()
    }

    /// Chromium gives no state that holds a file on Back or Forward. So the page remembers the
    /// sources that it has `visited`, and needs the state only after a reload.
    pub(super) fn from_history(keys: Route, state: &JsValue, visited: &[Self]) -> Self {
        let stamp = keys.get(Key::File);
        if let Some(known) = visited.iter().find(|known| known.keys.get(Key::File) == stamp) {
            return Self { keys, ..known.clone() };
        }
        let Some(state) = state.dyn_ref::<Array>().filter(|_| !stamp.is_empty()) else {
            return Self { keys, ..Self::default() };
        };
        let files =
            Array::from(&state.get(1)).iter().filter_map(|file| file.dyn_into().ok()).collect();
        Self { keys, files, split: state.get(0).as_f64().map(|split| split as u32) }
    }

    /// Whether the address is that of local files, which the page does not have.
    pub(super) fn awaits_files(&self) -> bool {
        self.keys.has(Key::File) && self.files.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.is_local() && self.files.is_empty()
    }

    pub(super) async fn inputs(&self, cancel: &AbortSignal) -> Result<Vec<(Input, Blob)>, String> {
        let input = |name: &str, is_link| Input { name: name.into(), is_link };
        let mut inputs = Vec::new();
        for key in Key::SOURCES.into_iter().filter(|key| self.keys.has(*key)) {
            let value = self.keys.get(key);
            inputs.push(match key {
                Key::Data | Key::CompareData => {
                    (input("link", true), browser::blob(value.as_bytes()))
                }
                _ if EMBEDDED.contains(&value) && browser::is_embedded(value) => {
                    (input(value, false), browser::site_file(value).await?)
                }
                // A query may hold a secret, and the name can end up in a link.
                _ => (
                    input(value.split('?').next().unwrap_or(value), false),
                    browser::fetch(value, cancel).await?,
                ),
            });
        }
        inputs.extend(
            self.files.iter().map(|file| (input(&file.name(), false), file.clone().into())),
        );
        Ok(inputs)
    }

    pub(super) fn name(&self) -> String {
        match (&self.files[..], self.keys.get(Key::Url)) {
            ([], "") => "the link".into(),
            ([], address) => units::file_name(address).into(),
            ([file], _) => file.name(),
            (files, _) => units::counted(files.len() as u64, "file"),
        }
    }

    pub(super) fn at_address(address: &str) -> Self {
        let mut source = Self::default();
        source.keys.set(Key::Url, address);
        source
    }

    /// The data inside a single-file export; `None` on a site.
    pub(super) fn embedded() -> Option<Self> {
        let mut source = Self::default();
        for (key, name) in [Key::Url, Key::CompareUrl].into_iter().zip(EMBEDDED) {
            source.keys.set(key, if browser::is_embedded(name) { name } else { "" });
        }
        (!source.is_empty()).then_some(source)
    }

    pub(super) fn of_files(files: Vec<File>) -> Self {
        let stamp = format!("{:x}", js_sys::Date::now() as u64 as u32);
        Self { keys: Route::of(&[(Key::File, &stamp)]), files, split: None }
    }

    /// Its only side, or its side before, with new files after it.
    pub(super) fn compared_with(mut self, opened: &Opened, files: Vec<File>) -> Self {
        self.keys.clear(&[Key::CompareUrl, Key::CompareData, Key::Runs, Key::File, Key::Live]);
        let keyed = u32::from(!self.is_local());
        if opened.before_inputs > 0 {
            self.files.truncate(opened.before_inputs.saturating_sub(keyed) as usize);
        }
        let split = Some(keyed + self.files.len() as u32);
        self.files.extend(files);
        let local = Self::of_files(self.files);
        Self { keys: self.keys.with(&local.keys), split, files: local.files }
    }

    /// Its files with the sides swapped, or as one profile.
    pub(super) fn rearranged(mut self, opened: &Opened, merge: bool) -> Self {
        let after = self.files.len() as u32 - opened.before_inputs;
        if !merge {
            self.files.rotate_left(opened.before_inputs as usize);
        }
        Self { split: Some(if merge { 0 } else { after }), ..Self::of_files(self.files) }
    }

    pub(super) fn is_local(&self) -> bool {
        !Key::SOURCES.into_iter().any(|key| self.keys.has(key))
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.keys == other.keys
    }

    pub(super) fn arrangement(&self, inputs: usize) -> Arrangement {
        let paired = self.keys.has(Key::CompareUrl) || self.keys.has(Key::CompareData);
        let split = self.split.or((paired && inputs > 1).then_some(1));
        split.map_or(Arrangement::Guess, Arrangement::Split)
    }
}
