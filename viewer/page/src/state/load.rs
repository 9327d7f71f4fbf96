//! Opening profiles. Each load has a worker of its own, so one that fails or is cancelled leaves
//! the open profile as it is.

use std::rc::Rc;
use std::sync::Arc;

use js_sys::Array;
use leptos::prelude::*;
use leptos::task::spawn_local;
use perfolio_analysis::units;
use perfolio_viewer_protocol::{Arrangement, Input, Key, Load, Opened, Route};
use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal, Blob, File};

use super::App;
use crate::browser;
use crate::worker::Worker;

const EMBEDDED: [&str; 2] = ["0.perfolio", "1.perfolio"];

#[derive(Clone, PartialEq)]
pub(crate) struct Progress {
    pub(crate) name: String,
    pub(crate) read_bytes: f64,
    /// `None` while files are being downloaded.
    pub(crate) total_bytes: Option<f64>,
}

/// What newly chosen files become.
#[derive(Clone, Copy)]
pub(crate) enum Placement {
    Alone,
    /// The "after" side, with the open profile before it.
    Compared,
}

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

    fn is_empty(&self) -> bool {
        self.keys == Route::default() && self.files.is_empty()
    }

    async fn inputs(&self, cancel: &AbortSignal) -> Result<Vec<(Input, Blob)>, String> {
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

    fn name(&self) -> String {
        match (&self.files[..], self.keys.get(Key::Url)) {
            ([], "") => "the link".into(),
            ([], address) => units::file_name(address).into(),
            ([file], _) => file.name(),
            (files, _) => units::counted(files.len() as u64, "file"),
        }
    }
}

struct Attempt {
    cancel: AbortController,
    worker: Option<Rc<Worker>>,
}

#[derive(Default)]
pub(super) struct Loader {
    source: Source,
    pub(super) worker: Option<Rc<Worker>>,
    /// Started ahead, so that a load need not wait for one.
    spare: Option<Worker>,
    attempt: Option<Attempt>,
}

impl App {
    pub(super) fn source(self) -> Source {
        self.loader.read_value().source.clone()
    }

    /// Follows the address to a source and a view.
    pub(super) fn visit(self, source: Source, route: Route) {
        let (current, is_open) = (self.source(), self.opened.read_untracked().is_some());
        let is_same = (&source.keys, source.stamp) == (&current.keys, current.stamp);
        // A view typed into the address is a view of what is open.
        let only_view = source.is_empty() && route != Route::default();
        if is_open && (is_same || only_view) {
            self.cancel_load();
            self.route.set(route);
            self.write_address(false);
        } else if !source.is_empty() {
            self.load(source, route, false);
        } else if browser::is_embedded(EMBEDDED[0]) {
            self.open_embedded(route);
        } else {
            self.cancel_load();
            let mut loader = self.loader.write_value();
            (loader.source, loader.worker) = (Source::default(), None);
            self.opened.set(None);
            self.route.set(route);
            spawn_local(self.prepare_spare());
        }
    }

    fn open_embedded(self, route: Route) {
        let mut source = Source::default();
        for (key, name) in [Key::Url, Key::CompareUrl].into_iter().zip(EMBEDDED) {
            source.keys.set(key, if browser::is_embedded(name) { name } else { "" });
        }
        self.progress.set(Some(Progress {
            name: source.name(),
            read_bytes: 0.0,
            total_bytes: None,
        }));
        spawn_local(async move {
            let saved = Route::parse(&browser::site_text("view").await.unwrap_or_default());
            self.load(source, if route == Route::default() { saved } else { route }, false);
        });
    }

    pub(crate) fn open_address(self, address: &str) {
        let mut source = Source::default();
        source.keys.set(Key::Url, address);
        self.load(source, Route::default(), true);
    }

    pub(crate) fn open_files(self, files: Vec<File>, placement: Placement) {
        if files.is_empty() {
            return;
        }
        let mut source = Source { stamp: js_sys::Date::now(), ..Source::default() };
        let opened = self.opened.get_untracked();
        if let (Placement::Compared, Some(opened)) = (placement, &opened) {
            let current = self.source();
            source.keys = current.keys;
            source.keys.clear(&[Key::CompareUrl, Key::CompareData]);
            let keyed = u32::from(source.keys != Route::default());
            let kept = if opened.before.is_some() {
                (opened.before_inputs - keyed) as usize
            } else {
                usize::MAX
            };
            source.files = current.files.into_iter().take(kept).collect();
            source.split = Some(keyed + source.files.len() as u32);
        }
        source.files.extend(files);
        // With nothing open, the address may hold a view that waits for its file.
        let route = if opened.is_none() { self.route.get_untracked() } else { Route::default() };
        self.load(source, route, true);
    }

    /// Whether the two sides are local files, which can be swapped or merged.
    pub(crate) fn can_rearrange(self) -> bool {
        self.source().keys == Route::default()
    }

    pub(crate) fn rearrange(self, merge: bool) {
        let Some(opened) = self.opened.get_untracked() else { return };
        let mut source = Source { stamp: js_sys::Date::now(), split: Some(0), ..self.source() };
        if !merge {
            source.files.rotate_left(opened.before_inputs as usize);
            source.split = Some(source.files.len() as u32 - opened.before_inputs);
        }
        self.load(source, Route::default(), true);
    }

    pub(crate) fn cancel_load(self) {
        if let Some(attempt) = self.loader.write_value().attempt.take() {
            attempt.cancel.abort();
            attempt.worker.inspect(|worker| worker.stop());
        }
        self.progress.set(None);
    }

    fn load(self, source: Source, route: Route, as_step: bool) {
        self.cancel_load();
        let Ok(cancel) = AbortController::new() else { return };
        let signal = cancel.signal();
        self.loader.write_value().attempt = Some(Attempt { cancel, worker: None });
        self.failure.set(None);
        self.progress.set(Some(Progress {
            name: source.name(),
            read_bytes: 0.0,
            total_bytes: None,
        }));
        spawn_local(async move {
            match self.read(&source, &signal).await {
                _ if signal.aborted() => return,
                Ok(opened) => {
                    self.adopt(source, route, opened);
                    self.write_address(as_step);
                    self.settled().await;
                }
                Err(cause) => {
                    self.fail("Could not open the profile", cause);
                    match self.opened.read_untracked().is_some() {
                        true => self.write_address(false),
                        false => self.route.set(route),
                    }
                }
            }
            if !signal.aborted() {
                self.cancel_load();
                self.prepare_spare().await;
            }
        });
    }

    fn adopt(self, source: Source, route: Route, opened: Opened) {
        let mut loader = self.loader.write_value();
        loader.worker = loader.attempt.as_mut().and_then(|attempt| attempt.worker.take());
        loader.source = source;
        self.dialog.set(None);
        self.opened.set(Some(Arc::new(opened)));
        self.route.set(route);
    }

    async fn read(self, source: &Source, cancel: &AbortSignal) -> Result<Opened, String> {
        let (inputs, blobs): (Vec<_>, Vec<_>) = source.inputs(cancel).await?.into_iter().unzip();
        let spare = self.loader.write_value().spare.take();
        let worker = Rc::new(match spare {
            Some(worker) => worker,
            None => self.spawn_worker().await?,
        });
        match self.loader.write_value().attempt.as_mut().filter(|_| !cancel.aborted()) {
            Some(attempt) => attempt.worker = Some(worker.clone()),
            None => return Err("cancelled".into()),
        }
        let total_bytes = Some(blobs.iter().map(Blob::size).sum());
        self.progress.set(Some(Progress { name: source.name(), read_bytes: 0.0, total_bytes }));
        let paired = (source.keys.has(Key::CompareUrl) || source.keys.has(Key::CompareData))
            && inputs.len() > 1;
        let arrangement =
            source.split.or(paired.then_some(1)).map_or(Arrangement::Guess, Arrangement::Split);
        Ok(worker.ask(Load { inputs, arrangement }, &blobs).await?.0)
    }

    async fn spawn_worker(self) -> Result<Worker, String> {
        Worker::spawn(move |bytes| {
            self.progress.update(|progress| {
                progress.iter_mut().for_each(|progress| progress.read_bytes = bytes)
            });
        })
        .await
    }

    async fn prepare_spare(self) {
        if self.loader.read_value().spare.is_none() {
            let spare = self.spawn_worker().await.ok();
            self.loader.write_value().spare = spare;
        }
    }
}
