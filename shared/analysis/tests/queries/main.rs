//! Every query against a naive reference over lists of names, and against worked examples.

mod counters;
mod extremes;
mod flame;
mod instruments;
mod joining;
mod model;
mod notes;
mod overview;
mod parts;
mod passes;
mod process_table;
mod readings;
mod selections;
mod source;
mod text;
mod timeline;
mod trees;
