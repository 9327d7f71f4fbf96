//! One module per command: its arguments and what it does with them.

pub(crate) mod compare;
pub(crate) mod demo;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod export;
mod gate;
pub(crate) mod import;
mod labels;
mod query_flags;
pub(crate) mod record;
mod recording_flags;
pub(crate) mod report;
pub(crate) mod share;
pub(crate) mod site;
pub(crate) mod trend;
pub(crate) mod view;
