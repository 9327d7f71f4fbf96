//! One row over a history of runs, with its steps. A step leads to the comparison of its two sides.

use leptos::prelude::*;
use perfolio_viewer_protocol::{DataKind, GetTrend, Key, Summary, TrendPage, TrendStep};

use crate::state::App;
use crate::widgets::{Binding, Icon, card, note, select};

/// Each choice's name and key, and the keys that a new choice clears.
const CHOICES: [(&str, Key, &[Key]); 3] =
    [("Grouping", Key::Part, &[]), ("Table", Key::Mode, &[Key::Item]), ("Row", Key::Item, &[])];

pub(super) fn view(app: App, _: &Summary) -> AnyView {
    let [by, table, row] = CHOICES.map(|(_, key, _)| app.param(key));
    let page = app.watch(move || {
        Some(GetTrend { scope: app.scope.get(), by: by.get(), table: table.get(), row: row.get() })
    });
    let picker = |(at, (label, key, clears)): (usize, (&'static str, Key, &'static [Key]))| {
        let choice =
            move || page.get().and_then(|page| page.choices.get(at).cloned()).unwrap_or_default();
        let binding = Binding { value: Memo::new(move |_| choice().0), ..app.choice(key, clears) };
        // The field is made anew only for other options, so that it keeps the focus.
        let options = Memo::new(move |_| Some(choice().1).filter(|options| options.len() > 1));
        (move || options.get().map(|options| select(label, options, binding))).into_any()
    };
    view! {
        <div class="toolbar">{CHOICES.into_iter().enumerate().map(picker).collect::<Vec<_>>()}</div>
        {super::note_when(app, |scope| scope.selection.run.is_some(), "A trend always takes all runs.")}
        {super::notices(app, DataKind::Repeats)}
        <div class="scroll" tabindex="0">
            <div class="stack">{move || page.get().map(|page| cards(app, &page))}</div>
        </div>
    }
    .into_any()
}

fn cards(app: App, page: &TrendPage) -> AnyView {
    let mut parts = vec![note(false, page.summary.clone())];
    parts.extend(page.warnings.iter().map(|warning| note(true, warning.clone())));
    if let Some((row, _)) = page.choices.get(2) {
        parts.push(card(Icon::TREND, row.clone(), None, chart(app, page)));
    }
    if !page.steps.is_empty() {
        let steps: Vec<_> = page.steps.iter().map(|step| step_button(app, step, false)).collect();
        let list = view! { <div class="steps">{steps}</div> };
        parts.push(card(
            Icon::COMPARE,
            "Steps in all rows, latest first".into(),
            None,
            list.into_any(),
        ));
    }
    parts.into_any()
}

fn chart(app: App, page: &TrendPage) -> AnyView {
    let path =
        |(class, path): (&'static str, &String)| view! { <path class=class d=path.clone() /> };
    let paths: Vec<_> = ["line", "dots", "levels"].into_iter().zip(&page.paths).map(path).collect();
    let axis = |text: &String| view! { <span class="clip">{text.clone()}</span> }.into_any();
    let marks: Vec<_> = page.marks.iter().map(|step| step_button(app, step, true)).collect();
    view! {
        <div class="trend">
            {page.axes.iter().map(axis).collect::<Vec<_>>()}
            <div class="plot">
                <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">{paths}</svg>
                {marks}
            </div>
        </div>
    }
    .into_any()
}

fn step_button(app: App, step: &TrendStep, is_in_chart: bool) -> AnyView {
    let (runs, title) =
        (step.runs.clone(), format!("Compare the runs before and from {}", step.place));
    let (style, text) = match is_in_chart {
        true => (format!("left:{:.2}%", step.x), step.text.clone()),
        false => (String::new(), format!("At {}: {}", step.place, step.text)),
    };
    view! {
        <button type="button" class=if step.is_growth { "step worse" } else { "step better" }
            style=style title=title on:click=move |_| app.compare_runs(&runs)>
            <span>{text}</span>
        </button>
    }
    .into_any()
}
