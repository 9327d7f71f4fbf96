//! One module per command: its arguments and what it does with them.

mod annotate;
pub(crate) mod demo;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod export;
mod filter;
pub(crate) mod import;
pub(crate) mod record;
pub(crate) mod report;
pub(crate) mod share;
pub(crate) mod site;
pub(crate) mod view;
