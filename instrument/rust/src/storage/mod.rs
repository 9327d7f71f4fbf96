//! The memory that totals live in: the collector's file when there is one, else the heap.

#[cfg_attr(target_os = "linux", path = "link/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "link/elsewhere.rs")]
mod link;
mod region;
mod word;

pub(crate) use link::{Link, own_names, own_stack};
pub(crate) use region::Region;
pub(crate) use word::{Word, Words, cut, text_words, write_text};
