//! What the page knows. The route is the one record of what is being looked at.

mod address;
mod display;
mod live;
mod load;
mod query;
mod source;
mod updates;

use std::sync::Arc;

use leptos::prelude::*;
use perfolio_analysis::Transform;
use perfolio_analysis::view::ColourBy;
use perfolio_viewer_protocol::{CarryZoom, Key, Opened, Reveal, Route, Scope, ViewId};

pub(crate) use self::display::{Display, Palette, Rgb};
pub(crate) use self::live::RECENT_SECONDS;
pub(crate) use self::load::{Placement, Progress};
pub(crate) use self::query::Answer;
use crate::widgets::Binding;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialog {
    Share,
    Help,
}

/// Something that went wrong: what was being done, and why it failed.
#[derive(Clone, PartialEq)]
pub(crate) struct Failure(pub(crate) &'static str, pub(crate) String);

#[derive(Clone, Copy)]
pub(crate) struct App {
    pub(crate) route: RwSignal<Route>,
    pub(crate) scope: Memo<Scope>,
    pub(crate) display: Display,
    pub(crate) opened: RwSignal<Option<Arc<Opened>>>,
    /// Notified when the tabs and views must be made anew for what is `opened`.
    pub(crate) layout: Trigger,
    pub(crate) live: live::Live,
    /// Present from the start of a load until its first view is painted.
    pub(crate) progress: RwSignal<Option<Progress>>,
    pub(crate) failure: RwSignal<Option<Failure>>,
    pub(crate) toast: RwSignal<Option<String>>,
    pub(crate) dialog: RwSignal<Option<Dialog>>,
    /// How many questions the worker has yet to answer.
    pub(crate) busy: RwSignal<u32>,
    loader: StoredValue<load::Loader, LocalStorage>,
    /// The timer that will write the route to the address.
    unwritten: StoredValue<Option<TimeoutHandle>>,
}

/// What is looked at within a flamegraph, which means nothing in another one.
pub(crate) const CAMERA: [Key; 4] = [Key::Zoom, Key::Span, Key::Row, Key::Unfolded];
/// The keys that each view gives its own meaning.
const OWN_KEYS: [Key; 11] = [
    Key::Mode,
    Key::Item,
    Key::Sort,
    Key::Filter,
    Key::Open,
    Key::Scroll,
    Key::Procedure,
    Key::Line,
    Key::Function,
    Key::Part,
    Key::Instruction,
];

/// A link that sets the first key removes the others, which would cut off a part of its target.
const REPLACES: [(Key, &[Key]); 6] = [
    (Key::Phase, &[Key::Time, Key::Window]),
    (Key::Time, &[Key::Phase, Key::Window]),
    (Key::Pass, &[Key::Subject]),
    (Key::Process, &[Key::Thread]),
    (Key::Thread, &[Key::Process]),
    (Key::Window, &[Key::Pass, Key::Subject, Key::Cpu]),
];

impl App {
    pub(crate) fn start() -> Self {
        let route = RwSignal::new(Route::default());
        let app = Self {
            route,
            scope: Memo::new(move |_| route.with(Route::scope)),
            display: Display::new(),
            opened: RwSignal::new(None),
            layout: Trigger::new(),
            live: live::Live::new(),
            progress: RwSignal::new(None),
            failure: RwSignal::new(None),
            toast: RwSignal::new(None),
            dialog: RwSignal::new(None),
            busy: RwSignal::new(0),
            loader: StoredValue::new_local(load::Loader::default()),
            unwritten: StoredValue::new(None),
        };
        app.follow_address();
        app
    }

    pub(crate) fn param(self, key: Key) -> Memo<String> {
        Memo::new(move |_| self.route.with(|route| route.get(key).into()))
    }

    pub(crate) fn flag(self, key: Key) -> Memo<bool> {
        Memo::new(move |_| self.route.with(|route| route.is_on(key)))
    }

    pub(crate) fn colour_by(self) -> Memo<ColourBy> {
        Memo::new(move |_| self.route.with(Route::colour_by))
    }

    /// The rows and lanes that the user opened or closed.
    pub(crate) fn toggled(self) -> Memo<Vec<(u32, bool)>> {
        Memo::new(move |_| self.route.with(Route::toggled))
    }

    /// Sets a key, and clears those that depend on it, as a step that Back undoes.
    pub(crate) fn choose(self, key: Key, value: &str, clears: &[Key]) {
        self.go(&|route| {
            route.clear(clears);
            route.set(key, value);
        });
    }

    pub(crate) fn toggle(self, key: Key, clears: &[Key]) {
        self.choose(key, if self.route.read_untracked().is_on(key) { "" } else { "1" }, clears);
    }

    /// A control's binding for [`App::choose`].
    pub(crate) fn choice(self, key: Key, clears: &'static [Key]) -> Binding {
        Binding {
            value: self.param(key),
            set: Callback::new(move |value: String| self.choose(key, &value, clears)),
        }
    }

    /// A control's binding for what changes too often to be a step.
    pub(crate) fn setting(self, key: Key) -> Binding {
        let set = Callback::new(move |value: String| self.adjust(&|route| route.set(key, &value)));
        Binding { value: self.param(key), set }
    }

    /// Switches to a view, with the selection as it is.
    pub(crate) fn switch_to(self, view: ViewId) {
        self.go(&|route| {
            route.clear(&OWN_KEYS);
            route.set(Key::View, view.name());
        });
    }

    /// Follows a link to what these keys name in a view. Whatever would hide that is removed.
    pub(crate) fn show(self, view: ViewId, keys: &[(Key, &str)]) {
        let (old, clicked) = (self.route.get_untracked(), Route::of(keys));
        let mut route = old.clone();
        route.clear(&OWN_KEYS);
        route.set(Key::View, view.name());
        keys.iter().for_each(|(key, _)| route.clear(&[*key]));
        for (_, replaced) in REPLACES.iter().filter(|(key, _)| clicked.has(*key)) {
            route.clear(replaced);
        }
        let mut route = route.with(&clicked);
        if route.scope() != old.scope() || matches!(view, ViewId::Flame | ViewId::Changes) {
            route.clear(&CAMERA);
        }
        let query = Reveal { route: route.fragment(), clicked: clicked.fragment() };
        self.ask(query, move |fragment| self.go(&|route| *route = Route::parse(&fragment)));
    }

    /// Changes the transforms, and keeps the zoom on its frame as far as that is still there.
    pub(crate) fn edit_transforms(self, edit: &dyn Fn(&mut Vec<Transform>)) {
        let route = self.route.get_untracked();
        let comparing = self.opened.get_untracked().is_some_and(|opened| opened.before.is_some());
        let (from, mut to) = (route.graph(comparing), route.graph(comparing));
        edit(&mut to.scope.transforms);
        let transforms = to.scope.transforms.clone();
        let apply = move |zoom: String| {
            self.go(&|route| {
                route.set_transforms(&transforms);
                route.set(Key::Zoom, &zoom);
                route.clear(&[Key::Span, Key::Row]);
            });
        };
        match route.get(Key::Zoom) {
            _ if from == to => {}
            "" => apply(String::new()),
            zoom => self.ask(CarryZoom(from, to, zoom.into()), apply),
        }
    }

    pub(crate) fn undo_transform(self) {
        self.edit_transforms(&|transforms| drop(transforms.pop()));
    }

    pub(crate) fn fail(self, doing: &'static str, cause: String) {
        self.failure.set(Some(Failure(doing, cause)));
    }

    /// Says something for a moment.
    pub(crate) fn announce(self, text: String) {
        self.toast.set(Some(text.clone()));
        let expire = move || self.toast.update(|toast| drop(toast.take_if(|shown| *shown == text)));
        set_timeout(expire, std::time::Duration::from_millis(2500));
    }

    pub(crate) fn copy(self, text: String, what: &'static str) {
        leptos::task::spawn_local(async move {
            match crate::browser::copy(&text).await {
                Ok(()) => self.announce(format!("Copied {what}")),
                Err(cause) => self.fail("Could not copy", cause),
            }
        });
    }
}
