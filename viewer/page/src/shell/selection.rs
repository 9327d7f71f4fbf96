//! The one selection: its chips, and the menu that makes it.

use std::sync::Arc;

use leptos::prelude::*;
use perfolio_analysis::view::short_name;
use perfolio_analysis::{Choice, Selection, Transform, short_subject, units};
use perfolio_viewer_protocol::{Filters, GetChoices, Key, PATH_SEPARATOR, Scope, Summary, ViewId};

use crate::state::{App, CAMERA};
use crate::views::Tab;
use crate::widgets::{Binding, Icon, act, chip, menu_button, segments, select, time_label};

pub(super) fn view(
    app: App,
    summary: Arc<Summary>,
    comparing: bool,
    tab: Memo<&'static Tab>,
) -> AnyView {
    let filters = app.watch(move || {
        let Scope { side, selection, .. } = app.scope.get();
        let selection = Selection { run: selection.run, ..Selection::default() };
        Some(GetChoices(Scope { side, selection, ..Scope::default() }))
    });
    let sides = move || {
        let binding = app.choice(Key::Side, &[Key::Run, Key::Thread, Key::Time, Key::Window]);
        (comparing && tab.get().id != ViewId::Changes)
            .then(|| segments("Side", &[("before", "Before"), ("", "After")], binding))
    };
    let profiles = profile_picker(app, &summary, tab);
    let menu = move || {
        let pickers =
            Some(pickers(&summary, &*filters.get()?)).filter(|pickers| !pickers.is_empty())?;
        let content = move |()| {
            pickers.iter().cloned().map(|picker| picker.view(app)).collect::<Vec<_>>().into_any()
        };
        Some(menu_button("button quiet", Icon::FILTER, "Select".into(), Callback::new(content)))
    };
    view! {
        <div class="selection">
            {move || chips(app, filters.get().as_deref())}{sides}{profiles}{menu}
        </div>
    }
    .into_any()
}

fn profile_picker(app: App, summary: &Arc<Summary>, tab: Memo<&'static Tab>) -> AnyView {
    let options: Vec<_> = summary
        .profiles
        .iter()
        .map(|profile| (profile.name.clone(), profile.name.clone()))
        .collect();
    let (choice, summary) = (app.choice(Key::Profile, &CAMERA), summary.clone());
    let value = Memo::new(move |_| {
        summary
            .profile(&choice.value.read())
            .map(|profile| profile.name.clone())
            .unwrap_or_default()
    });
    let picker = move || {
        (options.len() > 1 && tab.get().shows_profile)
            .then(|| select("Profile", options.clone(), Binding { value, ..choice }))
    };
    picker.into_any()
}

#[derive(Clone)]
struct Picker {
    label: &'static str,
    key: Key,
    options: Vec<(String, String)>,
}

impl Picker {
    fn view(mut self, app: App) -> AnyView {
        let current: String = app.route.read_untracked().get(self.key).into();
        self.options.insert(0, (String::new(), "All".into()));
        if self.options.iter().all(|option| option.0 != current) {
            self.options.insert(1, (current.clone(), current.replace(PATH_SEPARATOR, " › ")));
        }
        let field = select(self.label, self.options, app.choice(self.key, &CAMERA));
        view! { <label class="item">{self.label}{field}</label> }.into_any()
    }
}

fn pickers(summary: &Summary, Filters { choices, programs, passes }: &Filters) -> Vec<Picker> {
    let named = |names: &[String]| {
        names.iter().map(|name| (name.clone(), name.clone())).collect::<Vec<_>>()
    };
    let keyed = |choices: &[Choice]| {
        choices.iter().map(|choice| (choice.key.clone(), choice.label.clone())).collect()
    };
    let all = [
        ("Run", Key::Run, named(&summary.runs)),
        ("Phase", Key::Phase, named(&choices.phases)),
        ("Pass", Key::Pass, named(passes)),
        (
            "Process",
            Key::Process,
            if programs.len() > 1 { named(programs) } else { keyed(&choices.processes) },
        ),
        ("Thread", Key::Thread, keyed(&choices.threads)),
        (
            "CPU",
            Key::Cpu,
            choices.cpus.iter().map(|cpu| (cpu.to_string(), format!("CPU {cpu}"))).collect(),
        ),
    ];
    let is_a_choice = |picker: &Picker| picker.options.len() > usize::from(picker.key != Key::Pass);
    all.into_iter()
        .map(|(label, key, options)| Picker { label, key, options })
        .filter(is_a_choice)
        .collect()
}

fn chips(app: App, filters: Option<&Filters>) -> Vec<AnyView> {
    let Scope { selection, transforms, .. } = app.scope.get();
    let label = |key: Option<String>, choices: Option<&Vec<Choice>>| {
        let found = choices.into_iter().flatten().find(|choice| Some(&choice.key) == key.as_ref());
        found.map(|choice| choice.label.clone()).or(key)
    };
    let time = selection.time.map(|range| {
        format!(
            "{} from {}",
            units::duration(range.duration_ns()),
            time_label(range.start_ns, range.duration_ns() / 10)
        )
    });
    let parts = [
        ("Run", Key::Run, selection.run),
        ("Time", Key::Time, time),
        ("Phase", Key::Phase, selection.phase),
        ("Pass", Key::Pass, selection.pass.last().cloned()),
        ("Subject", Key::Subject, selection.subject.as_deref().map(short_subject)),
        (
            "Process",
            Key::Process,
            label(selection.process, filters.map(|filters| &filters.choices.processes)),
        ),
        (
            "Thread",
            Key::Thread,
            label(selection.thread, filters.map(|filters| &filters.choices.threads)),
        ),
        ("CPU", Key::Cpu, selection.cpu.map(|cpu| cpu.to_string())),
    ];
    let part = |(kind, key, value): (_, Key, Option<String>)| {
        Some(chip(kind, value?, act(move || app.choose(key, "", &[Key::Span]))))
    };
    let transform = |(at, transform): (usize, &Transform)| {
        let (kind, name) = match transform {
            Transform::Focus(name) => ("Focus", name),
            Transform::Merge(name) => ("Merged", name),
            Transform::Drop(name) => ("Dropped", name),
            Transform::CollapseRecursion(name) => ("Collapsed", name),
            Transform::HideLibrary(name) => ("Hidden", name),
        };
        chip(kind, short_name(name), act(move || app.edit_transforms(&|all| drop(all.remove(at)))))
    };
    parts.into_iter().filter_map(part).chain(transforms.iter().enumerate().map(transform)).collect()
}
