//! Pass timers, op histograms, guest stacks and callsite statistics for Perfolio.
