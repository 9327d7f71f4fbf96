//! The limits on open files and locked memory.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// While it lives, this process's soft limits are its hard ones. Commands are copies of an earlier
/// process, and so keep the limits that the user gave them.
pub(crate) struct RaisedLimits([(Resource, Rlimit); 2]);

impl RaisedLimits {
    pub(crate) fn new() -> Self {
        Self([Resource::Nofile, Resource::Memlock].map(|resource| {
            let old = getrlimit(resource);
            // If this fails, whatever then does not fit says so itself.
            let _ = setrlimit(resource, Rlimit { current: old.maximum, ..old });
            (resource, old)
        }))
    }
}

impl Drop for RaisedLimits {
    fn drop(&mut self) {
        for (resource, old) in self.0 {
            let _ = setrlimit(resource, old);
        }
    }
}
