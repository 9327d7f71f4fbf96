//! The Share dialog: a link that carries the data and the view.

use leptos::prelude::*;
use perfolio_analysis::{Redaction, units};
use perfolio_viewer_protocol::{Disclosed, Format, GetDisclosure, MakeLink, SharedLink};

use crate::browser;
use crate::state::App;
use crate::widgets::{Icon, act, button, dialog, meter, note};

const BUDGETS: [(&str, u32); 3] =
    [("Chat", 3_000), ("GitHub comment", 60_000), ("Largest", 1_000_000)];
const NO_ADDRESS: &str = "This viewer is on your machine, so a link to it would work for nobody \
    else. Enter the address of a hosted viewer (or set PERFOLIO_VIEWER_URL), or send the HTML file.";
const LOCAL: &str = "This address is on your machine, so the link works for nobody else. \
    Use a hosted viewer, or send the HTML file.";

/// This page's address, unless it holds something private: a folder, or the token of `perfolio view`.
fn own_address() -> Option<String> {
    let location = window().location();
    let (origin, path) = (location.origin().ok()?, location.pathname().ok()?);
    let is_token =
        |part: &str| part.len() == 32 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    (origin.starts_with("http") && !path.split('/').any(is_token)).then(|| origin + &path)
}

/// Where links should lead; empty when no hosted viewer is known.
async fn viewer_address() -> String {
    let configured = browser::site_text("viewer-url.txt").await.map(|text| text.trim().to_owned());
    configured.filter(|url| url.starts_with("http")).or_else(own_address).unwrap_or_default()
}

pub(super) fn view(app: App) -> AnyView {
    let (budget, base) = (RwSignal::new(BUDGETS[1].1), RwSignal::new(None::<String>));
    let redaction = RwSignal::new(Redaction { sources: true, ..Redaction::default() });
    leptos::task::spawn_local(async move { _ = base.try_set(Some(viewer_address().await)) });
    let disclosed = app.watch(|| Some(GetDisclosure));
    let address =
        move || base.get().and_then(|base| base.trim().split('#').next().map(String::from));
    let link = app.watch(move || {
        let base = address().filter(|base| !base.is_empty())?;
        Some(MakeLink {
            base,
            view: app.route.get_untracked().fragment(),
            redaction: redaction.get(),
            max_chars: budget.get(),
        })
    });
    let outcome = move || match (address()?.is_empty(), link.get().as_deref()) {
        (true, _) => Some(note(true, NO_ADDRESS.into())),
        (_, Some(Ok(link))) => Some(result(app, link, budget.get())),
        (_, Some(Err(cause))) => Some(note(true, format!("No link fits: {cause}."))),
        (_, None) => Some(note(false, "Making the link…".into())),
    };
    let choice = |(label, chars): (&'static str, u32)| {
        view! {
            <button type="button" aria-pressed=move || (budget.get() == chars).to_string()
                on:click=move |_| budget.set(chars)>
                <strong>{label}</strong>
                <span>{units::counted(chars.into(), "character")}</span>
            </button>
        }
    };
    let save = act(move || super::export::save(app, Format::Html, redaction.get_untracked()));
    let content = view! {
        <p class="muted">
            "The link itself carries the data and this exact view. Nothing is uploaded."
        </p>
        <div class="budgets" role="group" aria-label="Longest link">
            {Vec::from(BUDGETS.map(choice))}
        </div>
        {move || disclosed.get().map(|disclosed| along(&disclosed, redaction))}
        <label class="row">
            <strong>"Viewer address"</strong>
            <span class="field">
                <input type="url" placeholder="https://you.github.io/perfolio/" spellcheck="false"
                    prop:value=move || base.get().unwrap_or_default()
                    on:input=move |event| base.set(Some(event_target_value(&event))) />
            </span>
        </label>
        <section aria-live="polite" aria-busy=move || (app.busy.get() > 0).to_string()>
            {outcome}
        </section>
        <div class="row">
            <span class="muted">"Or one file with every sample, which opens offline."</span>
            {button("button", Icon::EXPORT, "Save as HTML", save)}
        </div>
    };
    dialog("Share this view", content.into_any(), act(move || app.dialog.set(None)))
}

fn along(disclosed: &Disclosed, redaction: RwSignal<Redaction>) -> AnyView {
    type Removed = fn(&mut Redaction) -> &mut bool;
    let (sources_label, sources) = match (disclosed.sources.is_empty(), disclosed.code.is_empty()) {
        (_, true) => ("Source text", &disclosed.sources),
        (true, false) => ("Source text and machine code", &disclosed.code),
        (false, false) => ("Source text and machine code", &disclosed.sources),
    };
    let parts: [(&'static str, &String, Removed); 4] = [
        ("Host name", &disclosed.hosts, |redaction| &mut redaction.host),
        ("Command line", &disclosed.commands, |redaction| &mut redaction.command),
        ("Paths", &disclosed.paths, |redaction| &mut redaction.paths),
        (sources_label, sources, |redaction| &mut redaction.sources),
    ];
    let line = |(label, sample, removed): (&'static str, &String, Removed)| {
        view! {
            <label>
                <input type="checkbox" prop:checked=move || !*removed(&mut redaction.get())
                    on:change=move |event| *removed(&mut redaction.write()) = !event_target_checked(&event) />
                <span>{label}</span>
                <span class="muted clip" title=sample.clone()>{sample.clone()}</span>
            </label>
        }
    };
    let lines: Vec<_> = parts.into_iter().filter(|part| !part.1.is_empty()).map(line).collect();
    let nothing = lines
        .is_empty()
        .then_some("Names and numbers only: no host name, command line, path or source text.");
    let dropped: Vec<_> = disclosed.dropped.iter().map(|text| note(true, text.clone())).collect();
    view! {
        <section>
            <h3>"What goes along"</h3><div class="along"><p class="muted">{nothing}</p>{lines}</div>
            {dropped}
        </section>
    }
    .into_any()
}

fn result(app: App, link: &SharedLink, budget: u32) -> AnyView {
    let (length, url) = (link.url.len() as u64, link.url.clone());
    let size = format!("{} of {} characters", units::count(length), units::count(budget.into()));
    let select =
        |event: web_sys::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    let is_current = move || app.busy.get() == 0;
    view! {
        <div class="row">
            <span class="field"><input type="text" readonly aria-label="Link" value=link.url.clone()
                on:focus=select /></span>
            <button type="button" class="button primary" disabled=move || !is_current()
                on:click=move |_| app.copy(url.clone(), "the link")>
                {Icon::COPY.view()}
                {move || if app.toast.read().is_some() { "Copied" } else { "Copy link" }}
            </button>
        </div>
        {meter("meter", units::share(length, budget.into()))}
        <div class="row muted">
            <span class="number">{size}</span>
            <span>{link.left_out.is_none().then_some("Nothing had to be left out")}</span>
        </div>
        {link.left_out.clone().map(|text| note(false, text))}
        {link.is_local.then(|| note(true, LOCAL.into()))}
    }
    .into_any()
}
