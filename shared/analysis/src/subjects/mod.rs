//! What the passes worked on, such as headers, templates and functions.

pub(crate) mod calls;
mod coverage;
pub(crate) mod name;
mod places;
mod ranking;

pub use self::name::{Instantiations, OTHER_SUBJECTS, short_subject};
pub use self::places::SubjectPlace;
pub use self::ranking::SubjectRow;
