//! A profiler for people who build compilers, virtual machines and provers.
