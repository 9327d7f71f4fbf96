//! Which data is open: hosted files, a link's own data, an export's, or local files.

use js_sys::Array;
use perfolio_analysis::units;
use perfolio_viewer_protocol::{Arrangement, Input, Key, Opened, Route};
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, Blob, File};

use crate::browser;

const EMBEDDED: [&str; 2] = ["0.perfolio", "1.perfolio"];

/// Where the data comes from: the address's keys, then local files.
#[derive(Clone, Default)]
pub(super) struct Source {
    pub(super) keys: Route,
    files: Vec<File>,
    /// Tells one choice of files from another in the history; 0 without files.
    stamp: f64,
    /// How many inputs come before; `None` leaves that to the worker.
    split: Option<u32>,
}

impl Source {
    /// Browsers keep a chosen file in the history by reference, so a reload can read it again.
    pub(super) fn to_state(&self) -> JsValue {
        Array::of3(&self.stamp.into(), &self.split.into(), &self.files.iter().collect::<Array>())
            .into()
    }

    pub(super) fn from_history(keys: Route, state: &JsValue) -> Self {
        let Some(state) = state.dyn_ref::<Array>() else { return Self { keys, ..Self::default() } };
        let files =
            Array::from(&state.get(2)).iter().filter_map(|file| file.dyn_into().ok()).collect();
        let (stamp, split) = (state.get(0).as_f64().unwrap_or(0.0), state.get(1).as_f64());
        Self { keys, files, stamp, split: split.map(|split| split as u32) }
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
        Self { files, stamp: js_sys::Date::now(), ..Self::default() }
    }

    /// Its only side, or its side before, with new files after it.
    pub(super) fn compared_with(mut self, opened: &Opened, files: Vec<File>) -> Self {
        self.keys.clear(&[Key::CompareUrl, Key::CompareData, Key::Runs]);
        let keyed = u32::from(!self.is_local());
        if opened.before_inputs > 0 {
            self.files.truncate(opened.before_inputs.saturating_sub(keyed) as usize);
        }
        let split = Some(keyed + self.files.len() as u32);
        self.files.extend(files);
        Self { keys: self.keys, split, ..Self::of_files(self.files) }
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
        (&self.keys, self.stamp) == (&other.keys, other.stamp)
    }

    pub(super) fn arrangement(&self, inputs: usize) -> Arrangement {
        let paired = self.keys.has(Key::CompareUrl) || self.keys.has(Key::CompareData);
        let split = self.split.or((paired && inputs > 1).then_some(1));
        split.map_or(Arrangement::Guess, Arrangement::Split)
    }
}
