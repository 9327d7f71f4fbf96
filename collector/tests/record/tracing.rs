//! The sampler for hosts that refuse `perf_event`.
