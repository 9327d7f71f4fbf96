//! Perfolio's web page.
