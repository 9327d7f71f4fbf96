//! Perfolio's Linux side: perf_event counters, sampled stacks and symbols.
