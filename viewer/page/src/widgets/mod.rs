//! The parts that views are made of.

mod axis;
mod controls;
mod gestures;
mod histogram;
mod icon;
mod keys;
mod overlay;
mod painter;
mod surface;
mod table;

pub(crate) use axis::{TimeAxis, time_label};
pub(crate) use controls::*;
pub(crate) use gestures::{Gesture, Point, key_gesture, moved};
pub(crate) use histogram::histogram;
pub(crate) use icon::{Icon, logo};
pub(crate) use keys::{key_name, on_shortcut};
pub(crate) use overlay::{Tip, dialog, menu, menu_button, menu_item, outline, tooltip};
pub(crate) use painter::Painter;
pub(crate) use surface::{Surface, watch_size};
pub(crate) use table::{DataTable, gap, scrolled};
