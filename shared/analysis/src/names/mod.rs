//! From the names that a user types to those of a bundle. A part of a name will do, if it fits only one.

mod find;
mod functions;
mod selection;

pub use self::find::NameError;
pub(crate) use self::find::find;
