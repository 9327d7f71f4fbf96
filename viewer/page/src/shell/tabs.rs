//! The views that have data.

use leptos::prelude::*;
use perfolio_viewer_protocol::{Key, Summary};

use crate::state::App;
use crate::views::{TABS, Tab};
use crate::widgets::on_shortcut;

#[derive(Clone, Copy)]
pub(super) struct Tabs {
    app: App,
    available: StoredValue<Vec<&'static Tab>>,
    pub(super) current: Memo<&'static Tab>,
}

impl Tabs {
    pub(super) fn new(app: App, summary: &Summary, comparing: bool) -> Self {
        let tabs = TABS.iter().filter(|tab| (tab.has_data)(summary, comparing));
        let (available, name) = (StoredValue::new(tabs.collect::<Vec<_>>()), app.param(Key::View));
        let current = Memo::new(move |_| {
            let (tabs, name) = (available.get_value(), name.get());
            *tabs.iter().find(|tab| tab.id.name() == name).unwrap_or(&tabs[0])
        });
        on_shortcut(move |key| {
            let position = key.parse::<usize>().ok().and_then(|digit| digit.checked_sub(1));
            let tab = position.and_then(|at| available.get_value().get(at).copied());
            tab.inspect(|tab| app.switch_to(tab.id)).is_some()
        });
        Effect::new(move |_| {
            let tab = crate::browser::find(&format!("#tab-{}", current.get().id.name()))?;
            tab.parent_element()
                .map(|tabs| tabs.set_scroll_left(tab.offset_left() - tabs.client_width() / 3))
        });
        Self { app, available, current }
    }

    pub(super) fn view(self) -> AnyView {
        let tab = |tab: &'static Tab| {
            view! {
                <button type="button" id=format!("tab-{}", tab.id.name())
                    aria-current=move || (self.current.get() == tab).then_some("page")
                    on:click=move |_| self.app.switch_to(tab.id)>
                    {tab.icon.view()}
                    {tab.label}
                </button>
            }
        };
        view! {
            <div class="tabs">
                {self.available.get_value().into_iter().map(tab).collect::<Vec<_>>()}
            </div>
        }
        .into_any()
    }
}
