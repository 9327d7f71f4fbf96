//! Perfolio's readers and writers of other tools' profile formats.
