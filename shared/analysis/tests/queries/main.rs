//! Every query against a naive reference over lists of names, and against worked examples.

mod annotate;
mod changes;
mod compiler;
mod counters;
mod extremes;
mod flame;
mod instruments;
mod joining;
mod labels;
mod memory;
mod model;
mod namesakes;
mod notes;
mod overview;
mod parts;
mod passes;
mod process_table;
mod selections;
mod source;
mod subjects;
mod tables;
mod text;
mod timeline;
mod trees;
mod trend;
mod verdicts;
