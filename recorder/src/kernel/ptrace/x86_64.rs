//! The registers of a stopped thread on x86-64.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::call::SystemCall;
use super::tracee::Tracee;
use crate::arch::Registers;

// Positions in the kernel's `user_regs_struct`.
const R10: usize = 7;
const RAX: usize = 10;
const RDX: usize = 12;
const RSI: usize = 13;
const RDI: usize = 14;
const ORIG_RAX: usize = 15;
const RIP: usize = 16;
const RSP: usize = 19;
/// The general registers, in the order in which unwind tables number them.
const GENERAL: [usize; 16] = [RAX, RDX, 11, 5, RSI, RDI, 4, RSP, 9, 8, R10, 6, 3, 2, 1, 0];

/// The result by which a call asks the kernel to repeat it, or to fail with `EINTR` if a signal's
/// handler runs first.
const ERESTARTNOHAND: i64 = 514;
/// `mov $59, %eax; syscall; ud2`, which calls `execve`.
const EXECVE_CODE: [u8; 9] = [0xb8, 59, 0, 0, 0, 0x0f, 0x05, 0x0f, 0x0b];

pub(crate) struct UserRegisters([u64; 27]);

impl UserRegisters {
    /// Whether a call that is to be repeated still fails if a handler runs first.
    pub(crate) const REPEAT_YIELDS_TO_SIGNALS: bool = true;
    /// The calls that only wait, and that other processors do not have: `poll`, `select`, `pause`
    /// and `epoll_wait`.
    pub(crate) const OWN_WAITING_CALLS: &[libc::c_long] = &[7, 23, 34, 232];

    pub(crate) fn read(tracee: &Tracee) -> io::Result<Self> {
        let mut words = [0; 27];
        tracee.get(libc::NT_PRSTATUS, &mut words)?;
        Ok(Self(words))
    }

    pub(crate) fn for_unwinding(&self) -> Registers {
        Registers::new(self.0[RIP], self.0[RSP]).with(GENERAL.map(|at| Some(self.0[at])))
    }

    /// `None` if the thread was in its own code.
    pub(crate) fn system_call(&self, _tracee: &Tracee, _memory: &File) -> Option<SystemCall> {
        let number = self.0[ORIG_RAX] as libc::c_long;
        let arguments = [RDI, RSI, RDX, R10].map(|register| self.0[register]);
        (number >= 0).then_some(SystemCall { number, arguments, result: self.0[RAX] as i64 })
    }

    pub(crate) fn set_result(&mut self, tracee: &Tracee, result: i64) -> io::Result<()> {
        self.0[RAX] = result as u64;
        tracee.set(libc::NT_PRSTATUS, &self.0)
    }

    /// Has the thread make its call again.
    pub(crate) fn repeat_call(&mut self, tracee: &Tracee, _call: &SystemCall) -> io::Result<()> {
        self.set_result(tracee, -ERESTARTNOHAND)
    }

    /// Has a thread that is at the start of a new program call `execve` instead.
    pub(crate) fn call_execve(
        &mut self,
        tracee: &Tracee,
        memory: &File,
        arguments: [u64; 3],
    ) -> io::Result<()> {
        memory.write_all_at(&EXECVE_CODE, self.0[RIP])?;
        [self.0[RDI], self.0[RSI], self.0[RDX]] = arguments;
        tracee.set(libc::NT_PRSTATUS, &self.0)
    }
}
