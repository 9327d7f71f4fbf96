//! Stopping another process's thread for a moment, as a debugger does.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod call;
mod tracee;
#[cfg(not(target_arch = "aarch64"))]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub(crate) use self::aarch64::UserRegisters;
pub(crate) use self::call::SystemCall;
pub(crate) use self::tracee::{StopError, Tracee, check_allowed};
#[cfg(not(target_arch = "aarch64"))]
pub(crate) use self::x86_64::UserRegisters;
