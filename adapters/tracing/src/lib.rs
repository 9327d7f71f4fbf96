//! A `tracing` layer that turns spans into Perfolio passes.
