//! Asking the worker.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use perfolio_viewer_protocol::{Query, decode, encode};
use web_sys::Blob;

use super::App;
use crate::browser;

const DOING: &str = "Could not analyse the profile";

/// The latest answer to a question that changes. An old answer stays until the new one is there.
pub(crate) type Answer<T> = RwSignal<Option<Arc<T>>>;

/// Decodes an answer and stores it.
type Deliver = Box<dyn Fn(&[u8]) -> Result<(), String>>;

/// Keeps one question with the worker at a time; of those that wait, only the newest is asked.
struct Line {
    waiting: RefCell<Option<Vec<u8>>>,
    is_asking: Cell<bool>,
    deliver: Deliver,
}

impl App {
    /// Asks whenever `question` changes to a query.
    pub(crate) fn watch<Q: Query>(
        self,
        question: impl Fn() -> Option<Q> + Send + Sync + 'static,
    ) -> Answer<Q::Answer> {
        let answer = RwSignal::new(None);
        let deliver = move |bytes: &[u8]| {
            answer.try_set(Some(Arc::new(decode::<Result<Q::Answer, String>>(bytes)??)));
            Ok(())
        };
        self.watch_encoded(
            Box::new(move || question().map(|query| encode(&query.into()))),
            Box::new(deliver),
        );
        answer
    }

    fn watch_encoded(
        self,
        question: Box<dyn Fn() -> Option<Vec<u8>> + Send + Sync>,
        deliver: Deliver,
    ) {
        let request = Memo::new(move |_| question());
        let line =
            Rc::new(Line { waiting: RefCell::default(), is_asking: Cell::new(false), deliver });
        Effect::new(move |_| {
            self.live.document.track();
            line.waiting.replace(request.get());
            if !line.is_asking.replace(true) {
                self.busy.update(|busy| *busy += 1);
                spawn_local(self.serve(line.clone()));
            }
        });
    }

    async fn serve(self, line: Rc<Line>) {
        while let Some((request, worker)) = line.waiting.take().zip(self.worker()) {
            let reply = worker.exchange(&request, &[]).await;
            if let Err(cause) = reply.and_then(|(bytes, _)| (line.deliver)(&bytes))
                && self.has_worker(&worker)
            {
                self.fail(DOING, cause);
            }
        }
        line.is_asking.set(false);
        self.busy.update(|busy| *busy -= 1);
    }

    /// Whether this worker holds the open profile.
    pub(super) fn has_worker(self, worker: &Rc<crate::worker::Worker>) -> bool {
        self.worker().is_some_and(|current| Rc::ptr_eq(&current, worker))
    }

    pub(super) fn worker(self) -> Option<Rc<crate::worker::Worker>> {
        self.loader.read_value().worker.clone()
    }

    /// Asks once, with files attached, and also gives the answer's file.
    pub(crate) async fn exchange<Q: Query>(
        self,
        query: Q,
        files: &[Blob],
    ) -> Result<(Q::Answer, Option<Blob>), String> {
        let worker = self.worker().ok_or("No profile is open.")?;
        self.busy.update(|busy| *busy += 1);
        let reply = worker.ask(query, files).await;
        self.busy.update(|busy| *busy -= 1);
        reply
    }

    /// Asks once. `then` may run after its view is gone, so it should touch only the app.
    pub(crate) fn ask<Q: Query + 'static>(self, query: Q, then: impl FnOnce(Q::Answer) + 'static) {
        spawn_local(async move {
            match self.exchange(query, &[]).await {
                Ok((answer, _)) => then(answer),
                Err(cause) => self.fail(DOING, cause),
            }
        });
    }

    /// Resolves when every question is answered and the answers are on screen.
    pub(super) async fn settled(self) {
        loop {
            let was_idle = self.busy.get_untracked() == 0;
            browser::painted().await;
            if was_idle && self.busy.get_untracked() == 0 {
                return;
            }
        }
    }
}
