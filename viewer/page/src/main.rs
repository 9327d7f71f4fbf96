//! Perfolio's web page. It draws; the worker holds the data and computes.

mod browser;
mod shell;
mod state;
mod views;
mod widgets;
mod worker;

use leptos::prelude::document;

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        if let Some(body) = document().body() {
            let _ = body.set_attribute("data-state", "error");
            body.set_text_content(Some(
                "Perfolio stopped because of a fault of its own. Reload the page.",
            ));
        }
    }));
    leptos::mount::mount_to_body(|| shell::page(state::App::start()));
}
