//! The tables with which one thread finds its records. Nothing here is shared.

mod calls;
mod compare;
mod guest;
mod metrics;
mod passes;
pub(crate) mod row;
mod slowest;
mod timeline;
mod values;

pub(crate) use calls::Calls;
pub(crate) use guest::Guest;
pub(crate) use metrics::Metrics;
pub(crate) use passes::Passes;
pub(crate) use slowest::forget_slowest;

/// The place of `index` in a sparse table, which grows to have one.
fn place<T>(table: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if table.len() <= index {
        table.resize_with(index + 1, || None);
    }
    &mut table[index]
}
