//! The browser's services: the site's own files, downloads, the clipboard and the network.

use js_sys::{Array, Promise, Uint8Array};
use leptos::prelude::{document, set_timeout, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortSignal, Blob, Element, Event, HtmlAnchorElement, HtmlElement, Response, Url};

// Defined in www/boot.js.
#[wasm_bindgen(js_namespace = perfolioHost)]
extern "C" {
    fn file(name: &str) -> Promise;
    #[wasm_bindgen(js_name = isEmbedded)]
    pub(crate) fn is_embedded(name: &str) -> bool;
    #[wasm_bindgen(js_name = spawnWorker)]
    fn spawn_worker() -> Promise;
}

async fn settle<T: JsCast>(promise: Promise) -> Result<T, String> {
    JsFuture::from(promise).await.map(JsCast::unchecked_into).map_err(|error| describe(&error))
}

fn describe(error: &JsValue) -> String {
    error.dyn_ref::<js_sys::Error>().map_or("unknown error".into(), |error| error.message().into())
}

pub(crate) async fn new_worker() -> Result<web_sys::Worker, String> {
    settle(spawn_worker()).await
}

/// One of the site's files, from its server or from inside a single-file export.
pub(crate) async fn site_file(name: &str) -> Result<Blob, String> {
    settle(file(name)).await
}

pub(crate) async fn site_text(name: &str) -> Option<String> {
    settle::<JsValue>(site_file(name).await.ok()?.text()).await.ok()?.as_string()
}

/// Downloads a hosted file, and explains a failure.
pub(crate) async fn fetch(address: &str, cancel: &AbortSignal) -> Result<Blob, String> {
    let options = web_sys::RequestInit::new();
    options.set_signal(Some(cancel));
    let response = settle::<Response>(window().fetch_with_str_and_init(address, &options)).await;
    let response = response.map_err(|_| unreachable_reason(address))?;
    match response.status() {
        200..300 => {
            let body = response.blob().map_err(|error| describe(&error))?;
            settle(body)
                .await
                .map_err(|cause| format!("{address}: the download broke off: {cause}"))
        }
        404 => Err(format!("{address}: the server has no such file (404). Check the address.")),
        status @ (401 | 403) => Err(format!(
            "{address}: the server wants a login ({status}). Download the file and drop it here."
        )),
        status => Err(format!("{address}: the server answered {status}.")),
    }
}

/// A browser does not tell a page whether CORS or the network stopped a request.
fn unreachable_reason(address: &str) -> String {
    let location = window().location();
    let target = Url::new_with_base(address, &location.href().unwrap_or_default());
    match target.map(|target| Ok(target.origin()) == location.origin()) {
        Err(_) => format!("{address}: this is not a valid address."),
        Ok(true) => format!("{address}: the server does not answer. Is it still running?"),
        Ok(false) => format!(
            "{address}: the server cannot be reached, or does not let other sites read this file \
             (CORS: it must send an Access-Control-Allow-Origin header). You can download the \
             file and drop it here."
        ),
    }
}

pub(crate) fn blob(bytes: &[u8]) -> Blob {
    Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)))
        .expect("bytes always make a blob")
}

pub(crate) fn download(name: &str, content: &Blob) -> Option<()> {
    let address = Url::create_object_url_with_blob(content).ok()?;
    let link: HtmlAnchorElement = document().create_element("a").ok()?.unchecked_into();
    link.set_href(&address);
    link.set_download(name);
    link.click();
    set_timeout(move || drop(Url::revoke_object_url(&address)), std::time::Duration::from_secs(60));
    Some(())
}

pub(crate) async fn copy(text: &str) -> Result<(), String> {
    if !window().is_secure_context() {
        return Err("The browser gives the clipboard only to pages served over HTTPS.".into());
    }
    settle::<JsValue>(window().navigator().clipboard().write_text(text)).await.map(drop)
}

/// Resolves once the browser has painted what the page holds now.
pub(crate) async fn painted() {
    let promise = Promise::new(&mut |resolve, _| {
        let soon = move || drop(window().set_timeout_with_callback(&resolve));
        // A hidden page gets no frames.
        if document().hidden() { soon() } else { leptos::prelude::request_animation_frame(soon) }
    });
    let _ = JsFuture::from(promise).await;
}

pub(crate) async fn sleep(time: std::time::Duration) {
    let promise = Promise::new(&mut |resolve, _| {
        set_timeout(move || drop(resolve.call0(&JsValue::NULL)), time)
    });
    let _ = JsFuture::from(promise).await;
}

pub(crate) fn find(selector: &str) -> Option<HtmlElement> {
    document().query_selector(selector).ok()?.map(JsCast::unchecked_into)
}

pub(crate) fn focus(selector: &str) {
    if let Some(element) = find(selector) {
        let _ = element.focus();
    }
}

/// Whether an event began in or under an element that matches.
pub(crate) fn began_in(event: &Event, selector: &str) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    target.is_some_and(|target| matches!(target.closest(selector), Ok(Some(_))))
}

pub(crate) fn window_size() -> (f64, f64) {
    let pixels = |side: Result<JsValue, JsValue>| side.ok().and_then(|side| side.as_f64());
    (pixels(window().inner_width()).unwrap_or(0.0), pixels(window().inner_height()).unwrap_or(0.0))
}

/// The files that were picked or dropped.
pub(crate) fn files(list: Option<web_sys::FileList>) -> Vec<web_sys::File> {
    list.map(|list| (0..list.length()).filter_map(|at| list.get(at)).collect()).unwrap_or_default()
}

/// A setting from an earlier visit.
pub(crate) fn remembered(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

/// Keeps a setting for later visits, or forgets it. A browser may have no storage, and then does neither.
pub(crate) fn remember(key: &str, value: Option<&str>) {
    if let Ok(Some(storage)) = window().local_storage() {
        let _ =
            value.map_or_else(|| storage.remove_item(key), |value| storage.set_item(key, value));
    }
}
