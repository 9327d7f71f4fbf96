//! Perfolio's web page.

fn main() {}
