//! Where the time went, each line a way to its evidence.

use leptos::prelude::*;
use perfolio_analysis::view::short_name;
use perfolio_analysis::{Bar, Evidence, Facet, Finding, short_subject, units};
use perfolio_bundle::{GUEST_TIME, Note, Severity, WALL_SHARE};
use perfolio_viewer_protocol::{
    DataKind, GetOverview, Key, OverviewPage, PATH_SEPARATOR, Scope, Summary, ViewId, time_text,
};

use super::{Join, flame, notices};
use crate::state::App;
use crate::widgets::{Icon, act, card, figures, link, meter, prose};

#[derive(Clone, Copy)]
struct Guide {
    app: App,
    phases: Option<Join>,
    has_waterfall: bool,
}

impl Guide {
    fn follow(self, evidence: &Evidence) {
        let app = self.app;
        match evidence {
            Evidence::Profile(name) => app.show(ViewId::Flame, &[(Key::Profile, name)]),
            Evidence::Function { profile, name } => {
                app.show(ViewId::Functions, &[(Key::Profile, profile), (Key::Item, name)])
            }
            Evidence::Holder { profile, run, process, name } => {
                let mut keys: Vec<(Key, &str)> =
                    vec![(Key::Profile, profile), (Key::Mode, "holders"), (Key::Item, name)];
                keys.extend(run.as_deref().map(|run| (Key::Run, run)));
                keys.extend(process.as_deref().map(|process| (Key::Process, process)));
                app.show(ViewId::Functions, &keys);
            }
            Evidence::WallShare { run, time } => {
                let time = time.map(time_text).unwrap_or_default();
                let run = run.as_deref().unwrap_or_default();
                app.show(
                    ViewId::Flame,
                    &[(Key::Profile, WALL_SHARE), (Key::Run, run), (Key::Time, &time)],
                );
            }
            Evidence::Passes => app.show(ViewId::Passes, &[]),
            Evidence::Pass(name) => {
                app.show(ViewId::Passes, &[(Key::Mode, "flat"), (Key::Item, name)])
            }
            Evidence::Subjects => app.show(ViewId::Passes, &[(Key::Mode, "subjects")]),
            Evidence::Subject { pass, name } => {
                let key = [pass, PATH_SEPARATOR, name].concat();
                app.show(ViewId::Passes, &[(Key::Mode, "subjects"), (Key::Item, &key)]);
            }
            Evidence::Ops => app.show(ViewId::Ops, &[]),
            Evidence::Op(name) => app.show(ViewId::Ops, &[(Key::Item, name)]),
            Evidence::Procedure(name) => app.show(ViewId::Ops, &[(Key::Procedure, name)]),
            Evidence::Callsites => app.show(ViewId::Callsites, &[]),
            Evidence::Counters => app.show(ViewId::Counters, &[]),
            Evidence::Phase(name) => self
                .phases
                .map_or_else(|| app.show(ViewId::Counters, &[]), |phases| phases.open_phase(name)),
            Evidence::Cpu(cpu) => app.show(ViewId::Counters, &[(Key::Cpu, &cpu.to_string())]),
            Evidence::Process(name) => app.show(ViewId::Flame, &[(Key::Process, name)]),
            Evidence::Run(label) => app.show(ViewId::Flame, &[(Key::Run, label)]),
        }
    }

    /// Opens the table that a card shows the top of.
    fn see_all(self, evidence: &Evidence) {
        match evidence {
            Evidence::Profile(name) if name == GUEST_TIME => self.app.show(ViewId::Ops, &[]),
            Evidence::Profile(name) => self.app.show(ViewId::Functions, &[(Key::Profile, name)]),
            Evidence::Process(_) | Evidence::Run(_) => self.app.show(ViewId::Processes, &[]),
            Evidence::WallShare { .. } if self.has_waterfall => {
                self.app.show(ViewId::Processes, &[(Key::Mode, "waterfall")])
            }
            _ => self.follow(evidence),
        }
    }

    fn finding(self, finding: &Finding) -> AnyView {
        let (icon, tint) = match finding.evidence {
            Evidence::Passes | Evidence::Subjects => (Icon::PASSES, "--bar"),
            Evidence::WallShare { .. } | Evidence::Process(_) | Evidence::Run(_) => {
                (Icon::PROCESSES, "--bar")
            }
            Evidence::Holder { .. } => (Icon::FUNCTIONS, "--c1"),
            Evidence::Ops => (Icon::OPS, "--c2"),
            Evidence::Callsites => (Icon::CALLSITES, "--c5"),
            Evidence::Counters => (Icon::COUNTERS, "--bar"),
            _ => (Icon::FLAME, "--warm"),
        };
        let (evidence, bars) =
            (finding.evidence.clone(), finding.bars.iter().map(|bar| self.bar(bar)));
        let body = view! {
            <button type="button" class="sentence" on:click=move |_| self.follow(&evidence)>
                {finding.sentence.clone()}
            </button>
            <ul class="ranking" style=format!("--tint:var({tint})")>{bars.collect::<Vec<_>>()}</ul>
        };
        let evidence = finding.evidence.clone();
        card(
            icon,
            finding.title.clone(),
            Some(link("See all", act(move || self.see_all(&evidence)))),
            body.into_any(),
        )
    }

    fn bar(self, bar: &Bar) -> AnyView {
        let evidence = bar.evidence.clone();
        let (name, class) = match evidence {
            Evidence::Subject { .. } => (short_subject(&bar.name), "clip"),
            Evidence::WallShare { .. } => (bar.name.clone(), "stretch"),
            _ => (short_name(&bar.name), "clip"),
        };
        view! {
            <li>
                <button type="button" title=bar.name.clone()
                    on:click=move |_| self.follow(&evidence)>
                    <span class=class>{name}</span>
                    {meter("meter", bar.share.unwrap_or(0.0))}
                    <span class="number">{bar.value.clone()}</span>
                    <span class="number muted">{bar.share.map(units::percent)}</span>
                </button>
            </li>
        }
        .into_any()
    }
}

fn trust(notes: &[Note]) -> AnyView {
    let line = |icon: Icon, class: &'static str, text: String| {
        view! {
            <li class=class>{icon.view()}{prose(&text)}</li>
        }
    };
    let mut lines: Vec<_> = notes
        .iter()
        .map(|note| match note.severity {
            Severity::Warning => line(Icon::WARNING, "warning", note.text.clone()),
            Severity::Info => line(Icon::INFO, "", note.text.clone()),
        })
        .collect();
    if notes.iter().all(|note| note.severity == Severity::Info) {
        lines.insert(
            0,
            line(Icon::CHECK, "", "The data reports nothing lost, skipped or repaired.".into()),
        );
    }
    card(
        Icon::CHECK,
        "How far to trust it".into(),
        None,
        view! { <ul class="findings">{lines}</ul> }.into_any(),
    )
}

fn headline(page: &OverviewPage) -> AnyView {
    let mut facts: Vec<_> =
        page.overview.facts.iter().map(|fact| (fact.label.clone(), fact.value.clone())).collect();
    let warnings =
        page.overview.notes.iter().filter(|note| note.severity == Severity::Warning).count();
    facts.extend((warnings > 0).then(|| ("Warnings".into(), units::count(warnings as u64))));
    (!facts.is_empty()).then(|| figures("figures large", facts)).into_any()
}

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let page =
        app.watch(move || Some(GetOverview(Scope { profile: String::new(), ..app.scope.get() })));
    let guide = Guide {
        app,
        phases: Join::new(app, summary, Facet::Phase),
        has_waterfall: summary.has.waterfall,
    };
    let open = move || app.show(ViewId::Flame, &[]);
    let preview = summary.profile(&app.scope.read_untracked().profile).map(|profile| {
        let body = view! { <div on:click=move |_| open()>{flame::preview(app)}</div> };
        card(
            Icon::FLAME,
            format!("Flamegraph · {}", profile.name),
            Some(link("Explore", act(open))),
            body.into_any(),
        )
    });
    let leads = |finding: &Finding| matches!(finding.evidence, Evidence::WallShare { .. });
    let lead = move || {
        page.get()?.overview.findings.iter().find(|it| leads(it)).map(|it| guide.finding(it))
    };
    let cards = move || {
        let page = page.get()?;
        let others = page.overview.findings.iter().filter(|finding| !leads(finding));
        let mut cards: Vec<_> = others.map(|finding| guide.finding(finding)).collect();
        cards.push(trust(&page.overview.notes));
        cards.push(card(
            Icon::INFO,
            "About this run".into(),
            None,
            figures("facts-list", page.about.clone()),
        ));
        Some(cards)
    };
    view! {
        {notices(app, DataKind::Overview)}
        <div class="scroll" tabindex="0">
            <div class="stack">
                <div class="headline">{move || page.get().map(|page| headline(&page))}</div>
                {lead}
                {preview}
                <div class="cards">{cards}</div>
            </div>
        </div>
    }
    .into_any()
}
