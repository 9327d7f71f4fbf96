//! A compile-time check for code that treats a value of the model as a whole.

/// Fails to compile unless each struct has exactly the fields that are listed.
///
/// Code that takes a struct apart names every field, so the compiler points at it when a field is
/// added. Code that clones or passes over a whole struct uses this macro to the same end.
///
/// ```
/// use perfolio_bundle::{Bucket, assert_fields};
/// assert_fields! { Bucket { low, high, count } }
/// ```
///
/// ```compile_fail,E0063
/// use perfolio_bundle::{Bucket, assert_fields};
/// assert_fields! { Bucket { low, high } }
/// ```
#[macro_export]
macro_rules! assert_fields {
    ($($name:ident { $($field:ident),* $(,)? })*) => {$(
        const _: fn($name) -> $name = |value| $name { $($field: value.$field),* };
    )*};
}
