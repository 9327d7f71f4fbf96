//! The collector's side of `perfolio-instrument`.
