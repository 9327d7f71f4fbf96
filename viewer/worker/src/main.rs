//! The Web Worker that reads and analyses profiles, so that the page never freezes.

mod blob_reader;
mod context;
mod document;
mod flame;
mod functions;
mod load;
mod notices;
mod reveal;
mod run_list;
mod share;
mod sheet;
mod subjects;
mod summary;
mod tables;
mod timeline;
mod trend;
mod views;
mod warm_up;

use std::cell::RefCell;

use js_sys::{Array, Uint8Array};
use perfolio_viewer_protocol::{Request, decode, encode, with_queries};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use crate::context::{Context, Handle};

macro_rules! define_dispatch {
    ($($query:ident => $answer:ty,)*) => {
        fn dispatch(request: Request, context: &mut Context) -> Vec<u8> {
            match request {
                $(Request::$query(query) => encode(&query.handle(context)),)*
            }
        }
    };
}
with_queries!(define_dispatch);

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(message: &Array) {
    // The page may have closed, and then nobody needs the message.
    let _ = scope().post_message(message);
}

fn main() {
    let context = RefCell::new(Context::default());
    let listener = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        let message: Array = event.data().unchecked_into();
        let context = &mut *context.borrow_mut();
        let attached: Array = message.get(2).unchecked_into();
        context.attached = attached.iter().map(JsCast::unchecked_into).collect();
        let answer = match decode(&message.get(1).unchecked_into::<Uint8Array>().to_vec()) {
            Ok(request) => dispatch(request, context),
            Err(error) => encode(&Err::<(), String>(error)),
        };
        let produced = context.produced.take().into();
        post(&Array::of3(&message.get(0), &Uint8Array::from(&answer[..]), &produced));
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
}
