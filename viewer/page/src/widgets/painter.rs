//! Drawing in CSS pixels, snapped to the device's.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

use crate::state::{Palette, Rgb};

const FONT_SIZE: f64 = 11.5;
/// A scope is not cut to fewer pixels than this.
const LEAST_SCOPE: f64 = 44.0;

thread_local! {
    /// Character widths in CSS pixels: measuring whole labels would take most of a frame.
    static WIDTHS: RefCell<BTreeMap<char, f64>> = RefCell::default();
}

pub(crate) struct Painter {
    context: CanvasRenderingContext2d,
    scale: f64,
    colour: Cell<Option<Rgb>>,
    pub(crate) palette: Arc<Palette>,
    pub(crate) width: f64,
    pub(crate) height: f64,
}

impl Painter {
    /// Clears the canvas.
    pub(super) fn new(
        canvas: &HtmlCanvasElement,
        palette: Arc<Palette>,
        (width, height): (f64, f64),
        scale: f64,
    ) -> Option<Self> {
        let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
        context.clear_rect(0.0, 0.0, canvas.width().into(), canvas.height().into());
        context.set_font(&format!("{}px {}", FONT_SIZE * scale, palette.font));
        Some(Self { context, scale, colour: Cell::new(None), palette, width, height })
    }

    /// Sets the colour of what is drawn next. A change is costly, so draw by colour.
    pub(crate) fn colour(&self, colour: Rgb) -> &Self {
        if self.colour.replace(Some(colour)) != Some(colour) {
            self.context.set_fill_style_str(&colour.css());
        }
        self
    }

    /// Draws with `opacity`, from 0 to 1.
    pub(crate) fn faded(&self, opacity: f64, draw: impl FnOnce()) {
        self.context.set_global_alpha(opacity);
        draw();
        self.context.set_global_alpha(1.0);
    }

    /// Fills at least one device pixel each way.
    pub(crate) fn rect(&self, x: f64, y: f64, width: f64, height: f64) {
        let snap = |at: f64| (at * self.scale).round();
        let (left, top) = (snap(x), snap(y));
        let (width, height) = (snap(x + width) - left, snap(y + height) - top);
        self.context.fill_rect(left, top, width.max(1.0), height.max(1.0));
    }

    /// A box from `left` to `right`, cut to the canvas, with a gap before its neighbours.
    pub(crate) fn block(&self, left: f64, right: f64, y: f64, height: f64) {
        let (left, right) = (left.max(0.0), right.min(self.width + 1.0));
        let gap = if right - left > 2.5 { 1.0 } else { 0.0 };
        self.rect(left, y, right - left - gap, height - 1.0);
    }

    pub(crate) fn measure(&self, text: &str) -> f64 {
        text.chars().map(|character| self.advance(character)).sum()
    }

    fn advance(&self, character: char) -> f64 {
        let measure = || self.context.measure_text(character.encode_utf8(&mut [0; 4]));
        WIDTHS.with_borrow_mut(|widths| {
            *widths
                .entry(character)
                .or_insert_with(|| measure().map_or(FONT_SIZE, |size| size.width() / self.scale))
        })
    }

    /// As much of a text as fits, with an ellipsis if it is cut; empty when that says nothing.
    fn fitted(&self, text: &str, room: f64) -> String {
        let (mut used, mut fitting, ellipsis) = (0.0, 0, self.advance('…'));
        for (at, character) in text.char_indices() {
            if used + ellipsis <= room {
                fitting = at;
            }
            used += self.advance(character);
            if used > room {
                return if fitting < 2 {
                    String::new()
                } else {
                    format!("{}…", &text[..fitting])
                };
            }
        }
        text.into()
    }

    fn put(&self, text: &str, x: f64, middle: f64) {
        if !text.is_empty() {
            let baseline = ((middle + FONT_SIZE * 0.35) * self.scale).round();
            let _ = self.context.fill_text(text, (x * self.scale).round(), baseline);
        }
    }

    /// One line, centred on `middle` and cut to `room`.
    pub(crate) fn text(&self, text: &str, x: f64, middle: f64, room: f64) {
        self.put(&self.fitted(text, room), x, middle);
    }

    /// A function's name, which loses its outer scopes before its own name is cut. Of the innermost
    /// scope it keeps what fits, since that alone tells one `run` from the next.
    pub(crate) fn name(&self, mut name: &str, x: f64, middle: f64, room: f64) {
        let plain = |scope: &str| scope.matches('<').count() == scope.matches('>').count();
        while let Some((scope, rest)) = name.split_once("::")
            && plain(scope)
            && !rest.starts_with('{')
            && self.measure(name) > room
        {
            let spare = room - self.measure(&name[scope.len()..]);
            if spare >= LEAST_SCOPE && !rest.contains("::") {
                return self.put(&format!("{}::{rest}", self.fitted(scope, spare)), x, middle);
            }
            name = rest;
        }
        self.text(name, x, middle, room);
    }
}
