//! A profile's total is the job's CPU time.
