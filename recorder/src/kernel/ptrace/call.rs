//! A system call, as the registers of a stopped thread show it.

/// The call that a thread was in when it was told to stop. A thread stops only on its way out of
/// the kernel, so the call has its result.
#[derive(Clone, Copy)]
pub(crate) struct SystemCall {
    pub(crate) number: libc::c_long,
    pub(crate) arguments: [u64; 4],
    /// What the program will see: a count, or an error as a negative number.
    pub(crate) result: i64,
}
