//! Links and exported files.

mod files;
mod links;
mod redacted;
mod view;
