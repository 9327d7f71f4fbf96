//! The Export menu.

use leptos::prelude::*;
use perfolio_analysis::{Redaction, units};
use perfolio_viewer_protocol::{Format, GetFormats, GetSiteFiles, MakeFile};

use crate::browser;
use crate::state::App;
use crate::widgets::{Icon, act, menu_button, menu_item};

fn label(format: &str) -> &str {
    match format {
        "folded" => "Folded stacks",
        "svg" => "Flamegraph as SVG",
        "chrome" => "Chrome trace",
        "wyvern-csv" => "Wyvern CSV",
        other => other,
    }
}

pub(super) fn menu(app: App) -> AnyView {
    let content = move |()| {
        let formats = app.watch(move || Some(GetFormats(app.route.read().fragment())));
        let item = move |label: &str, hint, format: Format| {
            menu_item(label, hint, act(move || save(app, format.clone())))
        };
        let foreign = move |(name, omission): &(String, String)| {
            let omission =
                if omission.is_empty() { String::new() } else { format!(" ({omission})") };
            item(&[label(name), &omission].concat(), "", Format::Foreign(name.clone()))
        };
        view! {
            {item("HTML file", "opens offline", Format::Html(Redaction::default()))}
            {item("Perfolio bundle", "all the data", Format::Bundle)}
            <hr />
            {move || formats.get().map(|formats| formats.iter().map(foreign).collect::<Vec<_>>())}
        }
        .into_any()
    };
    menu_button("button quiet", Icon::EXPORT, "Export".into(), Callback::new(content))
}

/// The program's or the file's name, without its extension.
fn stem(app: App) -> String {
    let title =
        app.opened.get_untracked().map(|opened| opened.after.title.clone()).unwrap_or_default();
    let name = units::file_name(title.split(' ').next().unwrap_or_default());
    name.split('.').next().filter(|stem| !stem.is_empty()).unwrap_or("profile").into()
}

pub(super) fn save(app: App, format: Format) {
    let make = async move {
        let mut site = Vec::new();
        if matches!(format, Format::Html(_)) {
            for name in app.exchange(GetSiteFiles, &[]).await?.0 {
                site.push(browser::site_file(&name).await?);
            }
        }
        let view = app.route.get_untracked().fragment();
        let (extension, file) = app.exchange(MakeFile { format, view }, &site).await?;
        let saved =
            file.and_then(|file| browser::download(&format!("{}.{extension}", stem(app)), &file));
        saved.ok_or_else(|| String::from("The browser refused the download."))
    };
    leptos::task::spawn_local(async move {
        if let Err(cause) = make.await {
            app.fail("Could not export", cause);
        }
    });
}
