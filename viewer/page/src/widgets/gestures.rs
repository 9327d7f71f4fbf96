//! Mouse, touch and wheel input on a surface, as gestures.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{Element, MouseEvent, PointerEvent, WheelEvent};

use super::Surface;

/// A point of the surface, in CSS pixels.
pub(crate) type Point = (f64, f64);

#[derive(Clone, Copy)]
pub(crate) enum Gesture {
    /// The pointer rests here, or has left.
    Hover(Option<Point>),
    Click(Point),
    Menu(Point),
    /// A drag that began at `from` has just moved `by` and is now at `to`.
    Drag {
        from: Point,
        to: Point,
        by: Point,
    },
    DragEnd,
    /// The content should move this far.
    Scroll(Point),
    /// The content should grow by `factor` around `x`.
    Zoom {
        x: f64,
        factor: f64,
    },
}

/// How far a press may wander and still be a click.
const CLICK_SLACK: f64 = 4.0;
/// A touchpad starts with smaller steps than this, though it may go on to larger ones.
const LEAST_NOTCH: f64 = 30.0;
const BURST_MS: f64 = 150.0;

#[derive(Default)]
struct Presses {
    down: Vec<(i32, Point)>,
    origin: Point,
    dragging: bool,
    /// Whether the press is the second of a double click.
    is_repeated: bool,
    /// When the wheel last moved, and whether that burst began as a touchpad's.
    last_wheel: (f64, bool),
}

impl Presses {
    fn handle(&mut self, node: &Element, event: &MouseEvent) -> Option<Gesture> {
        let corner = node.get_bounding_client_rect();
        let at = (
            f64::from(event.client_x()) - corner.left(),
            f64::from(event.client_y()) - corner.top(),
        );
        let id = || event.unchecked_ref::<PointerEvent>().pointer_id();
        match event.type_().as_str() {
            "pointerdown" if event.button() == 0 => {
                let _ = node.set_pointer_capture(id());
                (self.origin, self.dragging) = (at, !self.down.is_empty());
                self.is_repeated = false;
                self.down.push((id(), at));
                None
            }
            "mousedown" => {
                self.is_repeated = event.detail() > 1;
                None
            }
            "pointermove" => self.moved(id(), at),
            kind @ ("pointerup" | "pointercancel") => {
                let id = id();
                self.down.extract_if(.., |press| press.0 == id).next()?;
                let click = kind == "pointerup" && !self.dragging && !self.is_repeated;
                Some(if click { Gesture::Click(at) } else { Gesture::DragEnd })
            }
            "pointerleave" => Some(Gesture::Hover(None)),
            "contextmenu" => {
                event.prevent_default();
                self.down.clear();
                Some(Gesture::Menu(at))
            }
            "wheel" => {
                event.prevent_default();
                Some(self.wheel(event.unchecked_ref(), at.0))
            }
            _ => None,
        }
    }

    fn moved(&mut self, id: i32, to: Point) -> Option<Gesture> {
        let Some(index) = self.down.iter().position(|press| press.0 == id) else {
            return Some(Gesture::Hover(Some(to)));
        };
        let from = self.origin;
        self.dragging |= (to.0 - from.0).hypot(to.1 - from.1) > CLICK_SLACK;
        if !self.dragging {
            return None;
        }
        let last = std::mem::replace(&mut self.down[index].1, to);
        Some(match self.down.iter().find(|press| press.0 != id) {
            // A pinch: the content stays under the finger that did not move.
            Some(&(_, other)) => {
                let spread = |point: Point| (point.0 - other.0).abs().max(20.0);
                Gesture::Zoom { x: other.0, factor: spread(to) / spread(last) }
            }
            None => Gesture::Drag { from, to, by: (to.0 - last.0, to.1 - last.1) },
        })
    }

    /// A mouse's wheel zooms. A touchpad scrolls, and its pinch arrives with Control held.
    fn wheel(&mut self, event: &WheelEvent, x: f64) -> Gesture {
        let unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 32.0 };
        let (across, down) = (event.delta_x() * unit, event.delta_y() * unit);
        let (last, was_touchpad) = self.last_wheel;
        let in_burst = event.time_stamp() - last < BURST_MS;
        let is_touchpad =
            if in_burst { was_touchpad } else { across != 0.0 || down.abs() < LEAST_NOTCH };
        self.last_wheel = (event.time_stamp(), is_touchpad);
        let zoom =
            |step: f64| Gesture::Zoom { x, factor: (-step.clamp(-400.0, 400.0) / 400.0).exp() };
        match () {
            () if event.ctrl_key() || event.meta_key() => zoom((down * 4.0).clamp(-120.0, 120.0)),
            // Some systems turn a shifted wheel sideways.
            () if event.shift_key() => Gesture::Scroll((0.0, -across - down)),
            () if is_touchpad || down == 0.0 => Gesture::Scroll((-across, -down)),
            () => zoom(down),
        }
    }
}

const POINTER_EVENTS: [&str; 6] =
    ["pointerdown", "mousedown", "pointermove", "pointerup", "pointercancel", "pointerleave"];

struct Listener {
    node: Element,
    events: Vec<&'static str>,
    closure: Closure<dyn Fn(MouseEvent)>,
}

impl Drop for Listener {
    fn drop(&mut self) {
        for event in &self.events {
            let closure = self.closure.as_ref().unchecked_ref();
            let _ = self.node.remove_event_listener_with_callback(event, closure);
        }
    }
}

impl Surface {
    /// Reports gestures. `also` may name `wheel` and `contextmenu`, which the browser then leaves alone.
    pub(crate) fn on_gesture(self, also: &'static [&str], handle: impl Fn(Gesture) + 'static) {
        let handle: Rc<dyn Fn(Gesture)> = Rc::new(handle);
        Effect::new(move |_| {
            let node: Element = self.node.get()?.into();
            let (presses, handle, target) =
                (RefCell::new(Presses::default()), handle.clone(), node.clone());
            let closure = Closure::<dyn Fn(MouseEvent)>::new(move |event: MouseEvent| {
                let gesture = presses.borrow_mut().handle(&target, &event);
                gesture.into_iter().for_each(&*handle);
            });
            let events = [&POINTER_EVENTS[..], also].concat();
            for event in &events {
                node.add_event_listener_with_callback(event, closure.as_ref().unchecked_ref())
                    .ok()?;
            }
            Some(Listener { node, events, closure })
        });
    }
}

/// The visible part of an axis that is `whole` long, after a gesture on a surface `width` wide.
pub(crate) fn moved(
    visible: Range<f64>,
    gesture: Gesture,
    width: f64,
    whole: f64,
    least: f64,
) -> Range<f64> {
    let length = visible.end - visible.start;
    let (start, length) = match gesture {
        Gesture::Scroll(by) | Gesture::Drag { by, .. } => {
            (visible.start - by.0 / width * length, length)
        }
        Gesture::Zoom { x, factor } => {
            let zoomed = (length / factor).max(least).min(whole);
            (visible.start + x / width * (length - zoomed), zoomed)
        }
        _ => return visible,
    };
    let start = start.min(whole - length).max(0.0);
    start..start + length
}

/// The keys that pan and zoom in every chart.
pub(crate) fn key_gesture(key: &str, width: f64) -> Option<Gesture> {
    Some(match key {
        "+" | "=" => Gesture::Zoom { x: width / 2.0, factor: 1.5 },
        "-" | "_" => Gesture::Zoom { x: width / 2.0, factor: 1.0 / 1.5 },
        "Shift+ArrowLeft" => Gesture::Scroll((100.0, 0.0)),
        "Shift+ArrowRight" => Gesture::Scroll((-100.0, 0.0)),
        "Shift+ArrowUp" => Gesture::Scroll((0.0, 100.0)),
        "Shift+ArrowDown" => Gesture::Scroll((0.0, -100.0)),
        "PageUp" => Gesture::Scroll((0.0, 500.0)),
        "PageDown" => Gesture::Scroll((0.0, -500.0)),
        _ => return None,
    })
}
