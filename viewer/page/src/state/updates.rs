//! Following a recording that goes on, as `perfolio record --live` serves it.
//!
//! An update replaces the worker's document, and every view asks its questions again. The route
//! stays as it is, and with it the zoom, the selection and the search.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use perfolio_analysis::TimeRange;
use perfolio_viewer_protocol::{Arrangement, Input, Key, Load, time_text};

use super::App;
use super::live::RECENT_SECONDS;
use crate::browser;
use crate::worker::Worker;

const POLL: Duration = Duration::from_millis(200);
/// An update waits this many milliseconds after the pointer has moved, so that a click lands on
/// what it was aimed at.
const AIMING_MS: f64 = 300.0;

impl App {
    pub(crate) fn shows_recent(self) -> bool {
        let recent = self.live.recent.read();
        !recent.is_empty() && self.route.read().get(Key::Time) == *recent
    }

    pub(crate) fn toggle_recent(self) {
        let time = if untrack(|| self.shows_recent()) { String::new() } else { self.recent_time() };
        self.choose(Key::Time, &time, &[Key::Span, Key::Window]);
        self.live.recent.set(time);
    }

    fn recent_time(self) -> String {
        let end_ns = self.opened.get_untracked().and_then(|it| it.after.duration_ns).unwrap_or(1);
        time_text(TimeRange {
            start_ns: end_ns.saturating_sub(RECENT_SECONDS * 1_000_000_000),
            end_ns,
        })
    }

    /// Updates the open profile until the recording has ended, or another profile is opened.
    pub(super) async fn follow_recording(self) {
        let Some(worker) = self.worker() else { return };
        self.live.is_on.set(true);
        self.live.is_paused.set(false);
        let mut shown = String::new();
        while shown != "finished" {
            browser::sleep(POLL).await;
            if !self.has_worker(&worker) {
                return;
            }
            if self.is_held() {
                continue;
            }
            let outcome = match browser::site_text("live.txt").await {
                Some(state) if state == shown => Ok(state),
                Some(state) => {
                    self.update(&worker).await.map(|is_done| if is_done { state } else { shown })
                }
                None => {
                    Err("The recorder no longer answers. This is the last that it sent.".into())
                }
            };
            match outcome {
                Ok(state) => shown = state,
                Err(_) if !self.has_worker(&worker) => return,
                Err(cause) => {
                    self.fail("Could not update the live view", cause);
                    return self.live.is_on.set(false);
                }
            }
        }
        self.live.is_on.set(false);
        self.announce("The recording has finished".into());
    }

    /// A dialog holds the data too, so that what is shared is what was on screen.
    fn is_held(self) -> bool {
        self.live.is_paused.get_untracked()
            || self.dialog.read_untracked().is_some()
            || js_sys::Date::now() < self.live.pointer_moved_ms.get_value() + AIMING_MS
    }

    /// Says whether it took the new data.
    async fn update(self, worker: &Rc<Worker>) -> Result<bool, String> {
        let name = self.source().keys.get(Key::Url).to_owned();
        let blob = browser::site_file(&name).await?;
        if self.is_held() || !self.has_worker(worker) {
            return Ok(false);
        }
        let inputs = vec![Input { name, is_link: false }];
        let load =
            Load { inputs, arrangement: Arrangement::Split(0), compared_runs: String::new() };
        self.live.is_updating.set(true);
        let loaded = worker.ask(load, &[blob]).await;
        if let (Ok((opened, _)), true) = (&loaded, self.has_worker(worker)) {
            let old = self.opened.get_untracked();
            let showed_recent = untrack(|| self.shows_recent());
            self.opened.set(Some(Arc::new(opened.clone())));
            if showed_recent {
                let time = self.recent_time();
                self.adjust(&|route| route.set(Key::Time, &time));
                self.live.recent.set(time);
            }
            if !old.is_some_and(|old| old.after.has_layout_of(&opened.after)) {
                self.layout.notify();
            }
            self.live.document.notify();
            self.settled().await;
        }
        self.live.is_updating.set(false);
        loaded.map(|_| true)
    }
}
