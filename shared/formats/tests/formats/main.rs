//! One module for each format, and for what all formats share.

mod chrome;
mod clang;
mod cpuprofile;
mod cranelift;
mod expected;
mod exports;
mod folded;
mod gcc;
mod gecko;
mod importer;
mod joule;
mod limits;
mod llvm;
mod miden;
mod ninja;
mod noir;
mod perf_script;
mod perf_stat;
mod perf_stat_table;
mod pprof;
mod properties;
mod rustc;
mod self_profile;
mod speedscope;
mod support;
mod wyvern;
