//! One module per command: its arguments and what it does with them.

mod annotate;
pub(crate) mod compare;
pub(crate) mod demo;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod export;
mod filter;
mod gate;
pub(crate) mod import;
mod labels;
pub(crate) mod record;
mod recording_flags;
pub(crate) mod report;
pub(crate) mod share;
pub(crate) mod site;
pub(crate) mod trend;
pub(crate) mod view;
