//! The registers of a stopped thread on 64-bit Arm.
//!
//! They tell less than on x86-64. By the time that a thread stops, the kernel has forgotten that it
//! was in a call, and the call's result has replaced its first argument.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;

use super::call::SystemCall;
use super::tracee::Tracee;
use crate::arch::Registers;
use crate::procfs;

// Positions in the kernel's `user_pt_regs`, which begins with x0 to x30.
const CALL_NUMBER: usize = 8;
const SP: usize = 31;
const PC: usize = 32;

/// `svc #0`, which makes a system call.
const SVC: u32 = 0xd400_0001;
/// `mov x0, x3; svc #0; udf #0`. The ending `execve` still writes its own result to x0.
const EXECVE_CODE: [u32; 3] = [0xaa03_03e0, SVC, 0];
/// A signal's frame is smaller than this, also with vector registers in it.
const SIGNAL_FRAME_BYTES: u64 = 16 << 10;

pub(crate) struct UserRegisters([u64; 34]);

impl UserRegisters {
    /// Whether a call that is to be repeated still fails if a handler runs first.
    pub(crate) const REPEAT_YIELDS_TO_SIGNALS: bool = false;
    /// The calls that only wait, and that other processors do not have.
    pub(crate) const OWN_WAITING_CALLS: &[libc::c_long] = &[];

    pub(crate) fn read(tracee: &Tracee) -> io::Result<Self> {
        let mut words = [0; 34];
        tracee.get(libc::NT_PRSTATUS, &mut words)?;
        Ok(Self(words))
    }

    pub(crate) fn for_unwinding(&self) -> Registers {
        Registers::new(self.0[PC], self.0[SP]).with(self.0[..SP].iter().copied().map(Some))
    }

    /// `None` if the thread was in its own code, or if that is in doubt.
    pub(crate) fn system_call(&self, tracee: &Tracee, memory: &File) -> Option<SystemCall> {
        let mut instruction = [0; 4];
        memory.read_exact_at(&mut instruction, self.0[PC].checked_sub(4)?).ok()?;
        if u32::from_le_bytes(instruction) != SVC || self.may_return_from_handler(memory) {
            return None;
        }
        let number = self.0[CALL_NUMBER] as libc::c_long;
        let first = tracee.first_argument().ok()?;
        // A handler on a stack of its own leaves no frame below ours, and a false first argument.
        if number == libc::SYS_epoll_pwait && !is_epoll(tracee, first) {
            return None;
        }
        let arguments = [first, self.0[1], self.0[2], self.0[3]];
        Some(SystemCall { number, arguments, result: self.0[0] as i64 })
    }

    pub(crate) fn set_result(&mut self, tracee: &Tracee, result: i64) -> io::Result<()> {
        self.0[0] = result as u64;
        tracee.set(libc::NT_PRSTATUS, &self.0)
    }

    /// Has the thread make its call again.
    pub(crate) fn repeat_call(&mut self, tracee: &Tracee, call: &SystemCall) -> io::Result<()> {
        // A signal that only the call lets in must find the call, and not come just before it.
        tracee.restore_signal_mask()?;
        self.0[PC] -= 4;
        self.set_result(tracee, call.arguments[0] as i64)
    }

    /// Has a thread that is at the start of a new program call `execve` instead.
    pub(crate) fn call_execve(
        &mut self,
        tracee: &Tracee,
        memory: &File,
        arguments: [u64; 3],
    ) -> io::Result<()> {
        memory.write_all_at(EXECVE_CODE.map(u32::to_le_bytes).as_flattened(), self.0[PC])?;
        [self.0[3], self.0[1], self.0[2]] = arguments;
        self.0[CALL_NUMBER] = libc::SYS_execve as u64;
        tracee.set(libc::NT_PRSTATUS, &self.0)
    }

    /// A thread that comes back from a signal's handler to the end of a call looks like one that is
    /// in that call. But the signal's frame is then still below the stack pointer, with these very
    /// registers in it.
    fn may_return_from_handler(&self, memory: &File) -> bool {
        let mut below = vec![0; SIGNAL_FRAME_BYTES as usize];
        if memory.read_exact_at(&mut below, self.0[SP].saturating_sub(SIGNAL_FRAME_BYTES)).is_err()
        {
            return false;
        }
        let saved: Vec<u8> = self.0[..=PC].iter().flat_map(|word| word.to_le_bytes()).collect();
        below.windows(saved.len()).step_by(8).any(|bytes| bytes == saved)
    }
}

fn is_epoll(tracee: &Tracee, descriptor: u64) -> bool {
    let target = fs::read_link(procfs::path(tracee.tid, &format!("fd/{descriptor}")));
    target.is_ok_and(|target| target.as_os_str() == "anon_inode:[eventpoll]")
}
