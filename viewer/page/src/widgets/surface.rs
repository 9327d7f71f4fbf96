//! A canvas that fills its box, pixel for pixel at any display scale.

use leptos::html::{Canvas, Div};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{HtmlCanvasElement, ResizeObserver};

use super::Painter;
use crate::state::App;

#[derive(Clone, Copy)]
pub(crate) struct Surface {
    /// The box, which must hold `canvas` and have the class `surface`.
    pub(crate) node: NodeRef<Div>,
    pub(crate) canvas: NodeRef<Canvas>,
    /// The box's width and height in CSS pixels.
    pub(crate) size: Memo<(f64, f64)>,
}

/// Follows an element's inner width and height.
pub(crate) fn watch_size(node: NodeRef<Div>) -> Memo<(f64, f64)> {
    let size = RwSignal::new((0.0, 0.0));
    Effect::new(move |_| {
        let node = node.get()?;
        let element = node.clone();
        let measure = move || {
            size.try_set((f64::from(element.client_width()), f64::from(element.client_height())));
        };
        measure();
        let listener = Closure::<dyn Fn()>::new(measure);
        let observer = ResizeObserver::new(listener.as_ref().unchecked_ref()).ok()?;
        observer.observe(&node);
        // An effect keeps its value until it runs again or is disposed.
        Some(Watch { observer, _listener: listener })
    });
    Memo::new(move |_| size.get())
}

struct Watch {
    observer: ResizeObserver,
    _listener: Closure<dyn Fn()>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

impl Surface {
    pub(crate) fn new() -> Self {
        let node = NodeRef::new();
        Self { node, canvas: NodeRef::new(), size: watch_size(node) }
    }

    /// Paints now, and again when the size, the theme or a signal that `draw` reads changes.
    pub(crate) fn paint(self, app: App, draw: impl Fn(&Painter) + 'static) {
        Effect::new(move |_| {
            let canvas = self.canvas.get().filter(|_| !app.live.is_updating.get())?;
            let (width, height) = self.size.get();
            let scale = app.display.scale.get();
            resize(&canvas, (width * scale).round(), (height * scale).round(), scale);
            let palette = app.display.palette.get();
            Painter::new(&canvas, palette, (width, height), scale).map(|painter| draw(&painter))
        });
    }

    /// Turns a point of the box into a point of the window.
    pub(crate) fn in_window(self, (x, y): (f64, f64)) -> (f64, f64) {
        let corner = self.node.get_untracked().map(|node| node.get_bounding_client_rect());
        corner.map_or((x, y), |corner| (corner.left() + x, corner.top() + y))
    }

    /// The box and its canvas, as a picture with a label. `class` includes `surface`.
    pub(crate) fn picture(self, class: &'static str, label: String) -> AnyView {
        view! {
            <div class=class node_ref=self.node role="img" aria-label=label>
                <canvas node_ref=self.canvas />
            </div>
        }
        .into_any()
    }
}

fn resize(canvas: &HtmlCanvasElement, width: f64, height: f64, scale: f64) {
    if (canvas.width(), canvas.height()) != (width as u32, height as u32) {
        canvas.set_width(width as u32);
        canvas.set_height(height as u32);
    }
    let style = format!("width:{}px;height:{}px", width / scale, height / scale);
    let _ = canvas.set_attribute("style", &style);
}
