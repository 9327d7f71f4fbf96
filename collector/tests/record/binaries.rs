//! Many binaries, and binaries that are deleted while they are recorded.
