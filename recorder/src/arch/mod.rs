//! What differs between processors: their registers, and where the kernel puts them.

#[cfg(any(target_arch = "aarch64", test))]
pub(crate) mod aarch64;
mod architecture;
#[cfg(any(not(target_arch = "aarch64"), test))]
pub(crate) mod x86_64;

#[cfg(target_arch = "aarch64")]
pub(crate) use self::aarch64::Aarch64 as Native;
pub(crate) use self::architecture::{Architecture, Register, Registers};
#[cfg(not(target_arch = "aarch64"))]
pub(crate) use self::x86_64::X86_64 as Native;
