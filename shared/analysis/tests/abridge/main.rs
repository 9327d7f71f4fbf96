//! Abridged copies show less than their originals, and never something else.

mod agreement;
mod cases;
mod random;
mod stacks;
