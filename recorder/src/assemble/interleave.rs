//! Making one series of samples of two, without unpacking either.

use perfolio_bundle::Sample;

/// Keeps the order within each series. If both are in time order, so is the result.
pub(super) fn interleave(
    first: impl Iterator<Item = Sample>,
    second: impl Iterator<Item = Sample>,
) -> impl Iterator<Item = Sample> {
    let (mut first, mut second) = (first.peekable(), second.peekable());
    std::iter::from_fn(move || match (first.peek(), second.peek()) {
        (Some(one), Some(other)) if other.time_ns < one.time_ns => second.next(),
        (Some(_), _) => first.next(),
        (None, _) => second.next(),
    })
}
