//! A job does what it would do unrecorded.
