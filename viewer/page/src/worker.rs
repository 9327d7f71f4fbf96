//! The page's end of a worker. See `perfolio_viewer_protocol` for the messages.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_channel::oneshot;
use js_sys::{Array, Uint8Array};
use perfolio_viewer_protocol::{PROGRESS_ID, Query, decode, encode};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, MessageEvent};

const CRASHED: &str = "The analysis stopped unexpectedly, most likely because the browser ran out \
                       of memory. `perfolio import` makes a bundle that needs less.";

type Waiting = RefCell<Vec<(u32, oneshot::Sender<Array>)>>;

/// A running worker, which ends when this is dropped.
pub(crate) struct Worker {
    thread: web_sys::Worker,
    last_id: Cell<u32>,
    waiting: Rc<Waiting>,
    stopped: Rc<Cell<bool>>,
    _listeners: [Closure<dyn Fn(MessageEvent)>; 2],
}

impl Worker {
    /// `progress` hears how many bytes of the files being loaded were read.
    pub(crate) async fn spawn(progress: impl Fn(f64) + 'static) -> Result<Self, String> {
        let thread = crate::browser::new_worker().await?;
        let (waiting, stopped) = (Rc::<Waiting>::default(), Rc::new(Cell::new(false)));
        let senders = waiting.clone();
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            let message: Array = event.data().unchecked_into();
            match message.get(0).as_f64().unwrap_or(0.0) as u32 {
                PROGRESS_ID => progress(message.get(1).as_f64().unwrap_or(0.0)),
                id => {
                    let found = senders.borrow_mut().extract_if(.., |entry| entry.0 == id).next();
                    found.map(|(_, sender)| sender.send(message));
                }
            }
        });
        let (senders, crashed) = (waiting.clone(), stopped.clone());
        let on_error = Closure::<dyn Fn(MessageEvent)>::new(move |_| {
            crashed.set(true);
            senders.borrow_mut().clear();
        });
        thread.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        thread.set_onerror(Some(on_error.as_ref().unchecked_ref()));
        let last_id = Cell::new(PROGRESS_ID);
        Ok(Self { thread, last_id, waiting, stopped, _listeners: [on_message, on_error] })
    }

    /// Sends an encoded request with files attached. Gives the encoded answer and its file.
    pub(crate) async fn exchange(
        &self,
        request: &[u8],
        files: &[Blob],
    ) -> Result<(Vec<u8>, Option<Blob>), String> {
        let reply = self.send(request, files).await.map_err(|_| CRASHED)?;
        Ok((reply.get(1).unchecked_into::<Uint8Array>().to_vec(), reply.get(2).dyn_into().ok()))
    }

    pub(crate) async fn ask<Q: Query>(
        &self,
        query: Q,
        files: &[Blob],
    ) -> Result<(Q::Answer, Option<Blob>), String> {
        let (answer, file) = self.exchange(&encode(&query.into()), files).await?;
        Ok((decode::<Result<Q::Answer, String>>(&answer)??, file))
    }

    /// Asks without waiting for the answer.
    pub(crate) fn tell(&self, query: impl Query) {
        drop(self.send(&encode(&query.into()), &[]));
    }

    fn send(&self, request: &[u8], files: &[Blob]) -> oneshot::Receiver<Array> {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        let bytes = Uint8Array::from(request);
        let message = Array::of3(&id.into(), &bytes, &files.iter().collect::<Array>());
        let (sender, receiver) = oneshot::channel();
        if !self.stopped.get() && self.thread.post_message(&message).is_ok() {
            self.waiting.borrow_mut().push((id, sender));
        }
        receiver
    }

    /// Ends the worker in the middle of whatever it does; open questions fail.
    pub(crate) fn stop(&self) {
        self.stopped.set(true);
        self.thread.set_onmessage(None);
        self.thread.set_onerror(None);
        self.thread.terminate();
        self.waiting.borrow_mut().clear();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}
