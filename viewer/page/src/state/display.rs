//! The theme, the display's scale, and the style sheet's colours for the canvases.

use std::sync::Arc;

use leptos::prelude::*;
use perfolio_analysis::view::COLOURS;
use perfolio_viewer_protocol::Paint;
use wasm_bindgen::prelude::*;

use crate::browser;

const STORAGE_KEY: &str = "perfolio-theme";

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rgb(u32);

impl Rgb {
    pub(crate) fn css(self) -> String {
        format!("#{:06x}", self.0)
    }

    /// Moves `amount`, from 0 to 1, of the way to another colour.
    pub(crate) fn mix(self, other: Self, amount: f64) -> Self {
        let (from, to) = (self.0.to_be_bytes(), other.0.to_be_bytes());
        let channel = |at: usize| f64::from(from[at]) * (1.0 - amount) + f64::from(to[at]) * amount;
        Self(u32::from_be_bytes(std::array::from_fn(|at| channel(at) as u8)))
    }
}

/// The custom properties of www/styles/tokens.css.
#[derive(Default, PartialEq)]
pub(crate) struct Palette {
    pub(crate) font: String,
    pub(crate) surface: Rgb,
    pub(crate) line: Rgb,
    pub(crate) text: Rgb,
    pub(crate) muted: Rgb,
    pub(crate) accent: Rgb,
    pub(crate) bar: Rgb,
    pub(crate) frame_text: Rgb,
    pub(crate) quiet: Rgb,
    pub(crate) matched: Rgb,
    pub(crate) worse: Rgb,
    pub(crate) better: Rgb,
    categories: [Rgb; COLOURS as usize],
}

impl Palette {
    fn apply(dark: bool) -> Option<Self> {
        let root = document().document_element()?;
        root.set_attribute("data-theme", if dark { "dark" } else { "light" }).ok()?;
        let style = window().get_computed_style(&root).ok()??;
        let value = |name: &str| style.get_property_value(&format!("--{name}")).unwrap_or_default();
        let colour = |name: &str| {
            Rgb(u32::from_str_radix(value(name).trim().trim_start_matches('#'), 16).unwrap_or(0))
        };
        Some(Self {
            font: value("sans"),
            surface: colour("surface"),
            line: colour("line"),
            text: colour("text"),
            muted: colour("muted"),
            accent: colour("accent"),
            bar: colour("bar"),
            frame_text: colour("frame-text"),
            quiet: colour("frame-quiet"),
            matched: colour("frame-match"),
            worse: colour("frame-worse"),
            better: colour("frame-better"),
            categories: std::array::from_fn(|index| colour(&format!("c{index}"))),
        })
    }

    pub(crate) fn category(&self, colour: u8) -> Rgb {
        self.categories[usize::from(colour % COLOURS)]
    }

    pub(crate) fn paint(&self, paint: Paint) -> Rgb {
        match paint {
            Paint::Quiet => self.quiet,
            Paint::Matched => self.matched,
            Paint::Category { colour, shade } => {
                self.category(colour).mix(self.surface, f64::from(shade) * 0.11)
            }
            Paint::Change(level) => {
                let pole = if level > 0 { self.worse } else { self.better };
                self.quiet.mix(pole, f64::from(level.abs()) / 8.0)
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Display {
    /// Device pixels in a CSS pixel.
    pub(crate) scale: Memo<f64>,
    pub(crate) palette: Memo<Arc<Palette>>,
    system_dark: RwSignal<bool>,
    /// The user's choice, where it differs from the system's.
    chosen_dark: RwSignal<Option<bool>>,
}

impl Display {
    pub(super) fn new() -> Self {
        let system_dark = RwSignal::new(false);
        if let Ok(Some(query)) = window().match_media("(prefers-color-scheme: dark)") {
            system_dark.set(query.matches());
            let same = query.clone();
            let follow = Closure::<dyn Fn()>::new(move || system_dark.set(same.matches()));
            query.set_onchange(Some(follow.into_js_value().unchecked_ref()));
        }
        let stored = browser::remembered(STORAGE_KEY);
        let chosen_dark = RwSignal::new(stored.map(|theme| theme == "dark"));
        let palette = Memo::new(move |_| {
            let dark = chosen_dark.get().unwrap_or_else(|| system_dark.get());
            Arc::new(Palette::apply(dark).unwrap_or_default())
        });
        palette.with_untracked(|_| ());
        Effect::new(move |_| palette.with(|_| ()));
        let ratio = RwSignal::new(window().device_pixel_ratio());
        window_event_listener(leptos::ev::resize, move |_| {
            ratio.set(window().device_pixel_ratio())
        });
        Self { scale: Memo::new(move |_| ratio.get()), palette, system_dark, chosen_dark }
    }

    pub(crate) fn switch_theme(self) {
        let system = self.system_dark.get_untracked();
        let dark = !self.chosen_dark.get_untracked().unwrap_or(system);
        self.chosen_dark.set((dark != system).then_some(dark));
        browser::remember(
            STORAGE_KEY,
            (dark != system).then_some(if dark { "dark" } else { "light" }),
        );
    }
}
