//! Tables that are indexed by an id and have gaps.

/// The place of `index` in a sparse table, which grows to have one.
pub(super) fn place<T>(table: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if table.len() <= index {
        table.resize_with(index + 1, || None);
    }
    &mut table[index]
}
