//! Joining compilers' traces to a recording of the same processes.
//!
//! A *trace* is what a compiler wrote about its own passes, read as a run: clang's `-ftime-trace`,
//! rustc's `-Z self-profile` or GCC's table. Joining it puts its spans on the recording's clock and
//! threads, and gives each sample of its process the passes that were open. The collector does this
//! as each compiler ends, and an import does it for the traces that it is given with a recording.

mod joined;
mod kept;
mod lateness;
mod moments;
mod process;
mod subjects;
mod threads;
mod timeline;
mod totals;

pub use self::joined::{JoinedTraces, Recording, Trace, put_wait_under_pass};
pub use self::lateness::VisitFrames;
pub use self::process::Process;
