//! Reading one sleeping thread.

use std::fs::{self, File};

use super::calls::describe;
use crate::arch::Registers;
use crate::clock::now_ns;
use crate::procfs;
use crate::stream::{Capture, CaughtWait, Detail, Event, Kind, Sample};
use crate::task::Task;

/// `None` if the thread has woken up or ended, or this user may not look into it.
pub(in crate::source) fn catch(task: Task, stack_bytes: usize) -> Option<Event<Capture>> {
    let began_ns = now_ns();
    let read_call = || fs::read_to_string(procfs::path(task.tid, "syscall")).ok();
    // Its number, six arguments unless the number is -1, the stack pointer and the program counter.
    let text = read_call()?;
    let (number, rest) = text.split_once(' ')?;
    let word = |text: &str| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok();
    let words: Vec<u64> = rest.split_whitespace().map(word).collect::<Option<_>>()?;
    let (arguments, &[sp, pc]) = words.split_last_chunk().filter(|(_, [sp, _])| *sp != 0)?;
    let memory = File::open(procfs::path(task.tid, "mem")).ok()?;
    let stack = Capture::of_memory(Registers::new(pc, sp), &memory, stack_bytes);
    // If it has moved on meanwhile, the copy is of no single moment.
    read_call().filter(|again| *again == text)?;
    let (call, cause) = describe(task, number.parse().ok()?, arguments);
    let detail = Some(Box::new(Detail::Wait(CaughtWait { began_ns, call, cause })));
    let sample = Sample { detail, ..Sample::new(0, 0, stack) };
    Some(Event::new(now_ns(), task, Kind::Sample(Box::new(sample))))
}
