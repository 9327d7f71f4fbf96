//! Buttons, fields and other small parts.

use leptos::prelude::*;
use perfolio_analysis::units;

use super::Icon;

/// What a click does.
pub(crate) type Action = Callback<()>;

pub(crate) fn act(action: impl Fn() + Send + Sync + 'static) -> Action {
    Callback::new(move |()| action())
}

/// `class` is `button`, with any of `quiet` and `primary`.
pub(crate) fn button(
    class: &'static str,
    icon: Icon,
    label: &'static str,
    action: Action,
) -> AnyView {
    view! {
        <button type="button" class=class on:click=move |_| action.run(())>
            {icon.view()}
            <span class="label">{label}</span>
        </button>
    }
    .into_any()
}

pub(crate) fn icon_button(icon: Icon, label: &'static str, action: Action) -> AnyView {
    view! {
        <button type="button" class="button quiet square" title=label aria-label=label
            on:click=move |_| action.run(())>
            {icon.view()}
        </button>
    }
    .into_any()
}

pub(crate) fn link(label: &'static str, action: Action) -> AnyView {
    view! { <button type="button" class="link" on:click=move |_| action.run(())>{label}</button> }
        .into_any()
}

/// A value that a control shows and changes.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub(crate) value: Memo<String>,
    pub(crate) set: Callback<String>,
}

/// One of a few `(value, label)` options, side by side.
pub(crate) fn segments(
    label: &'static str,
    options: &[(&'static str, &'static str)],
    binding: Binding,
) -> AnyView {
    let option = |&(value, text): &(&'static str, &'static str)| {
        view! {
            <button type="button" aria-pressed=move || (binding.value.get() == value).to_string()
                on:click=move |_| binding.set.run(value.into())>
                {text}
            </button>
        }
    };
    let options: Vec<_> = options.iter().map(option).collect();
    view! { <div class="segments" role="group" aria-label=label>{options}</div> }.into_any()
}

/// One of many `(value, label)` options.
pub(crate) fn select(
    label: &'static str,
    options: Vec<(String, String)>,
    binding: Binding,
) -> AnyView {
    let option = |(value, text): (String, String)| {
        let own = value.clone();
        view! {
            <option value=value prop:selected=move || binding.value.get() == own>{text}</option>
        }
    };
    view! {
        <select aria-label=label title=label
            on:change=move |event| binding.set.run(event_target_value(&event))>
            {options.into_iter().map(option).collect::<Vec<_>>()}
        </select>
    }
    .into_any()
}

/// The field that `/` focuses.
pub(crate) fn search_field(label: &str, binding: Binding) -> AnyView {
    view! {
        <div class="field search">
            {Icon::SEARCH.view()}
            <input type="text" aria-label=label.to_owned() placeholder=label.to_owned() spellcheck="false"
                autocomplete="off"
                prop:value=move || binding.value.get()
                on:input=move |event| binding.set.run(event_target_value(&event))
                on:keydown=move |event| {
                    if event.key() == "Escape" {
                        binding.set.run(String::new());
                        crate::browser::focus("main [tabindex='0']");
                    }
                } />
        </div>
    }
    .into_any()
}

pub(crate) fn chip(kind: &'static str, value: String, remove: Action) -> AnyView {
    let whole = format!("{kind} {value}");
    let label = format!("Remove {whole}");
    view! {
        <span class="chip" title=whole>
            {kind}
            <strong class="clip">{value}</strong>
            <button type="button" aria-label=label on:click=move |_| remove.run(())>
                {Icon::CLOSE.view()}
            </button>
        </span>
    }
    .into_any()
}

/// A bar filled to `share`, from 0 to 1. `class` is `meter`, with a tone.
pub(crate) fn meter(class: &'static str, share: f64) -> AnyView {
    let least = if share > 0.0 { 2 } else { 0 };
    let style = format!("width:{:.2}%;min-width:{least}px", share.clamp(0.0, 1.0) * 100.0);
    view! { <span class=class aria-hidden="true"><span style=style /></span> }.into_any()
}

pub(crate) fn swatch(colour: u8) -> AnyView {
    view! { <span class="swatch" style=format!("background:var(--c{colour})") /> }.into_any()
}

pub(crate) fn note(warning: bool, text: String) -> AnyView {
    let (class, icon) =
        if warning { ("note warning", Icon::WARNING) } else { ("note", Icon::INFO) };
    view! { <p class=class>{icon.view()}{prose(&text)}</p> }.into_any()
}

/// A sentence that was written for the terminal, where backticks enclose code.
pub(crate) fn prose(text: &str) -> AnyView {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    let part = |(at, part): (usize, &str)| match at % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    let parts: Vec<_> = text.split(|c| c == '`' && is_paired).enumerate().map(part).collect();
    view! { <span>{parts}</span> }.into_any()
}

/// What stands in the place of data that is not there.
pub(crate) fn blank(title: &'static str, advice: &'static str) -> AnyView {
    view! { <div class="blank"><strong>{title}</strong><p>{advice}</p></div> }.into_any()
}

/// Labelled values. `class` is `figures` for a row of them or `facts-list` for a column.
pub(crate) fn figures(class: &'static str, figures: Vec<(String, String)>) -> AnyView {
    let wrapper = (class == "facts-list").then_some("display:contents");
    let figure = |(label, value): (String, String)| {
        view! { <div style=wrapper><dt>{label}</dt><dd>{value}</dd></div> }
    };
    view! { <dl class=class>{figures.into_iter().map(figure).collect::<Vec<_>>()}</dl> }.into_any()
}

pub(crate) fn card(icon: Icon, title: String, corner: Option<AnyView>, body: AnyView) -> AnyView {
    view! {
        <section class="card">
            <header>{icon.view()}<h2 class="clip">{title}</h2>{corner}</header>
            {body}
        </section>
    }
    .into_any()
}

/// One line of a list of the class `ranking`, with a time. `name` is as shown, and whole.
pub(crate) fn ranked(
    [name, whole_name]: [String; 2],
    time_ns: u64,
    longest_ns: u64,
    aside: String,
    action: Option<Action>,
) -> AnyView {
    view! {
        <li>
            <button type="button" title=whole_name disabled=action.is_none()
                on:click=move |_| _ = action.inspect(|action| action.run(()))>
                <span class="clip">{name}</span>
                {meter("meter", units::share(time_ns, longest_ns))}
                <span class="number">{units::duration(time_ns)}</span>
                <span class="number muted">{aside}</span>
            </button>
        </li>
    }
    .into_any()
}
