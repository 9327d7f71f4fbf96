//! The Share dialog: a link that carries the data and the view.

use leptos::prelude::*;
use perfolio_analysis::{Redaction, units};
use perfolio_viewer_protocol::{Disclosed, Format, GetDisclosure, MakeLink, SharedLink, ViewId};

use crate::browser;
use crate::state::App;
use crate::widgets::{Icon, act, button, dialog, meter, note};

/// One part of a redaction.
type Removed = fn(&mut Redaction) -> &mut bool;

const BUDGETS: [(&str, u32); 3] =
    [("Chat", 3_000), ("GitHub comment", 60_000), ("Largest", 1_000_000)];
/// The keys under which the browser remembers the dialog's settings.
const ADDRESS_KEY: &str = "perfolio-viewer-address";
const SWITCHES: [(&str, Removed); 4] = [
    ("perfolio-send-host", |redaction| &mut redaction.host),
    ("perfolio-send-command", |redaction| &mut redaction.command),
    ("perfolio-send-paths", |redaction| &mut redaction.paths),
    ("perfolio-send-sources", |redaction| &mut redaction.sources),
];
/// A list of details ends after this many.
const MOST_LISTED: usize = 2_000;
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
    let configured = configured.filter(|url| url.starts_with("http"));
    browser::remembered(ADDRESS_KEY).or(configured).or_else(own_address).unwrap_or_default()
}

/// As the user left the switches. Until then, source text goes along only from the view that shows it.
fn remembered_redaction(app: App) -> Redaction {
    let shows_source = app.route.read_untracked().view() == Some(ViewId::Source);
    let mut redaction = Redaction { sources: !shows_source, ..Redaction::default() };
    for (key, removed) in SWITCHES {
        if let Some(answer) = browser::remembered(key) {
            *removed(&mut redaction) = answer == "no";
        }
    }
    redaction
}

pub(super) fn view(app: App) -> AnyView {
    let (budget, base) = (RwSignal::new(BUDGETS[1].1), RwSignal::new(None::<String>));
    let redaction = RwSignal::new(remembered_redaction(app));
    let copied = RwSignal::new(String::new());
    leptos::task::spawn_local(async move { _ = base.try_set(Some(viewer_address().await)) });
    let disclosed = app.watch(|| Some(GetDisclosure));
    let address = move || base.get().map(|base| base.trim().to_owned());
    let set_address = move |event| {
        let text = event_target_value(&event);
        browser::remember(ADDRESS_KEY, Some(text.trim()).filter(|text| !text.is_empty()));
        base.set(Some(text));
    };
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
        (_, Some(Ok(link))) => Some(result(app, link, budget.get(), copied)),
        (_, Some(Err(cause))) => Some(note(true, format!("There is no link: {cause}."))),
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
    let save = act(move || super::export::save(app, Format::Html(redaction.get_untracked())));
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
                    on:input=set_address />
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
    let details = &disclosed.details;
    let sources = [&details.sources[..], &details.code].concat();
    let sources_label =
        if details.code.is_empty() { "Source text" } else { "Source text and machine code" };
    let parts = [
        ("Host name", &details.hosts),
        ("Command line", &details.commands),
        ("Paths", &details.paths),
        (sources_label, &sources),
    ];
    let line = |((label, items), (key, removed)): (
        (&'static str, &Vec<String>),
        (&'static str, Removed),
    )| {
        let switch = move |event| {
            let goes_along = event_target_checked(&event);
            browser::remember(key, Some(if goes_along { "yes" } else { "no" }));
            *removed(&mut redaction.write()) = !goes_along;
        };
        let first = items.first()?.clone();
        Some(view! {
            <div class:removed=move || *removed(&mut redaction.get())>
                <label>
                    <input type="checkbox" prop:checked=move || !*removed(&mut redaction.get()) on:change=switch />
                    <span>{label}</span>
                </label>
                {if items.len() == 1 { view! { <p class="muted">{first}</p> }.into_any() } else { all_of(items) }}
            </div>
        })
    };
    let lines: Vec<_> = parts.into_iter().zip(SWITCHES).filter_map(line).collect();
    let nothing =
        lines.is_empty().then_some(" There is no host name, command line, path or source text.");
    let dropped: Vec<_> = disclosed.dropped.iter().map(|text| note(true, text.clone())).collect();
    view! {
        <section>
            <h3>"What goes along"</h3>
            <p class="muted">"The numbers, and the names of programs, threads, functions, passes and subjects."{nothing}</p>
            <div class="along">{lines}</div>
            {dropped}
        </section>
    }
    .into_any()
}

/// A count that opens the whole list.
fn all_of(items: &[String]) -> AnyView {
    let summary = format!("{}, such as {}", units::count(items.len() as u64), items[0]);
    let mut text = items[..items.len().min(MOST_LISTED)].join("\n");
    if items.len() > MOST_LISTED {
        text += &format!("\n… and {} more", units::count((items.len() - MOST_LISTED) as u64));
    }
    view! {
        <details class="muted"><summary class="clip">{summary}</summary><pre tabindex="0">{text}</pre></details>
    }
    .into_any()
}

/// `copied` is the link that is on the clipboard.
fn result(app: App, link: &SharedLink, budget: u32, copied: RwSignal<String>) -> AnyView {
    let (length, url) = (link.url.len() as u64, link.url.clone());
    let size = format!("{} of {} characters", units::count(length), units::count(budget.into()));
    let select =
        |event: web_sys::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    let is_current = move || app.busy.get() == 0;
    let url = StoredValue::new(url);
    let copy = move |_| {
        let url = url.get_value();
        leptos::task::spawn_local(async move {
            match browser::copy(&url).await {
                Ok(()) => _ = copied.try_set(url),
                Err(cause) => app.fail("Could not copy", cause),
            }
        });
    };
    let is_copied = move || is_current() && url.try_get_value() == Some(copied.get());
    let warnings = link.warnings.iter().cloned().chain(link.is_local.then(|| LOCAL.into()));
    let is_whole = link.left_out.is_none() && link.warnings.is_empty();
    view! {
        <div class="row">
            <span class="field"><input type="text" readonly aria-label="Link" prop:value=link.url.clone()
                on:focus=select /></span>
            <button type="button" class="button primary" disabled=move || !is_current()
                on:click=copy>
                {Icon::COPY.view()}
                {move || if is_copied() { "Copied" } else { "Copy link" }}
            </button>
        </div>
        {meter("meter", units::share(length, budget.into()))}
        <div class="row muted">
            <span class="number">{size}</span>
            <span>{is_whole.then_some("Nothing had to be left out")}</span>
        </div>
        {link.left_out.clone().map(|text| note(false, text))}
        {warnings.map(|text| note(true, text)).collect::<Vec<_>>()}
    }
    .into_any()
}
