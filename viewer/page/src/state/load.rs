//! Opening profiles. Each load has a worker of its own, so one that fails or is cancelled leaves
//! the open profile as it is.

use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use perfolio_viewer_protocol::{Key, Load, Opened, Route, WarmUp};
use web_sys::{AbortController, AbortSignal, Blob, File};

use super::App;
use super::source::Source;
use crate::browser;
use crate::worker::Worker;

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

struct Attempt {
    cancel: AbortController,
    worker: Option<Rc<Worker>>,
}

#[derive(Default)]
pub(super) struct Loader {
    source: Source,
    /// The local files that Back or Forward may lead to.
    pub(super) visited: Vec<Source>,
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
        let (is_same, is_open) =
            (source.is_same(&self.source()), self.opened.read_untracked().is_some());
        // A view typed into the address is a view of what is open.
        let only_view = source.is_empty() && !source.awaits_files() && route != Route::default();
        if is_open && (is_same || only_view) {
            self.cancel_load();
            self.route.set(route);
            self.write_address(false);
        } else if !source.is_empty() {
            self.load(source, route, false);
        } else if let Some(source) = Source::embedded() {
            self.open_embedded(source, route);
        } else {
            self.cancel_load();
            let mut loader = self.loader.write_value();
            (loader.source, loader.worker) = (Source::default(), None);
            self.set_opened(None);
            self.route.set(route);
            spawn_local(self.prepare_spare());
        }
    }

    fn open_embedded(self, source: Source, route: Route) {
        self.show_progress(&source, None);
        spawn_local(async move {
            let saved = Route::parse(&browser::site_text("view").await.unwrap_or_default());
            self.load(source, if route == Route::default() { saved } else { route }, false);
        });
    }

    pub(crate) fn open_address(self, address: &str) {
        self.load(Source::at_address(address), Route::default(), true);
    }

    pub(crate) fn open_files(self, files: Vec<File>, placement: Placement) {
        let (source, route) = match (self.opened.get_untracked(), placement) {
            _ if files.is_empty() => return,
            // With nothing open, the address may hold a view that waits for its file.
            (None, _) => (Source::of_files(files), self.route.get_untracked()),
            (Some(_), Placement::Alone) => (Source::of_files(files), Route::default()),
            (Some(opened), Placement::Compared) => {
                (self.source().compared_with(&opened, files), Route::default())
            }
        };
        self.load(source, route, true);
    }

    /// Whether the two sides are local files, which can be swapped or merged.
    pub(crate) fn can_rearrange(self) -> bool {
        let is_of_two_inputs = |opened: &Arc<Opened>| opened.before_inputs > 0;
        self.source().is_local()
            && self.opened.read_untracked().as_ref().is_some_and(is_of_two_inputs)
    }

    /// Opens the comparison of some of the open runs with some others.
    pub(crate) fn compare_runs(self, runs: &str) {
        let mut source = self.source();
        source.keys.set(Key::Runs, runs);
        self.load(source, Route::default(), true);
    }

    pub(crate) fn rearrange(self, merge: bool) {
        if let Some(opened) = self.opened.get_untracked() {
            self.load(self.source().rearranged(&opened, merge), Route::default(), true);
        }
    }

    fn show_progress(self, source: &Source, total_bytes: Option<f64>) {
        self.progress.set(Some(Progress { name: source.name(), read_bytes: 0.0, total_bytes }));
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
        self.show_progress(&source, None);
        spawn_local(async move {
            match self.read(&source, &signal).await {
                _ if signal.aborted() => return,
                Ok(opened) => {
                    self.adopt(source, route, opened);
                    self.write_address(as_step);
                    if self.source().keys.has(Key::Live) {
                        spawn_local(self.follow_recording());
                    }
                    self.settled().await;
                }
                Err(cause) => self.fail_to_open(cause, source.is_local()),
            }
            if !signal.aborted() {
                self.cancel_load();
                self.prepare_spare().await;
            }
        });
    }

    /// What is open stays. The view in the address of a link that failed is not kept for another file.
    pub(super) fn fail_to_open(self, cause: String, is_local: bool) {
        self.fail("Could not open the profile", cause);
        if self.opened.read_untracked().is_some() {
            self.write_address(false);
        } else if !is_local {
            self.route.set(Route::default());
        }
    }

    fn adopt(self, source: Source, route: Route, opened: Opened) {
        let mut loader = self.loader.write_value();
        loader.worker = loader.attempt.as_mut().and_then(|attempt| attempt.worker.take());
        if source.keys.has(Key::File) && !loader.visited.iter().any(|known| known.is_same(&source))
        {
            loader.visited.push(source.clone());
        }
        loader.source = source;
        self.dialog.set(None);
        self.set_opened(Some(opened));
        self.route.set(route);
    }

    fn set_opened(self, opened: Option<Opened>) {
        self.opened.set(opened.map(Arc::new));
        self.live.is_on.set(false);
        self.layout.notify();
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
        self.show_progress(source, Some(blobs.iter().map(Blob::size).sum()));
        let arrangement = source.arrangement(inputs.len());
        let compared_runs = source.keys.get(Key::Runs).into();
        Ok(worker.ask(Load { inputs, arrangement, compared_runs }, &blobs).await?.0)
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
            // All workers share their code, so once a profile is open there is nothing to gain.
            if let Some(worker) = spare.as_ref().filter(|_| self.opened.read_untracked().is_none())
            {
                worker.tell(WarmUp);
            }
            self.loader.write_value().spare = spare;
        }
    }
}
