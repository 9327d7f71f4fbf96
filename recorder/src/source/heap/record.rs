//! What the hook sends. A program can write over it, so no byte is trusted.

use perfolio_instrument_host::GuestTag;

use crate::accounting::Status;
use crate::arch::{Architecture, Native, Registers};
use crate::stream::{Allocation, Capture};
use crate::task::Task;

/// A kind and a length, two ids, a time, and seven fields. A text or a stack may follow.
const HEADER_BYTES: usize = 80;
/// No block is larger than the address space.
const MOST_BYTES: u64 = 1 << 52;

pub(super) struct Record {
    pub(super) time_ns: u64,
    pub(super) task: Task,
    pub(super) content: Content,
}

pub(super) enum Content {
    /// The process has started a program, or is a forked child that allocates for the first time.
    Program {
        name: String,
        is_forked: bool,
    },
    /// `weight` is the bytes that it stands for.
    Allocated {
        allocation: Box<Allocation>,
        weight: u64,
        stack: Box<Capture>,
    },
    Freed {
        id: u64,
    },
    /// The text of the process's `maps` file.
    Mappings(Vec<u8>),
    Status(Status),
}

impl Record {
    /// Appends the records in `bytes`. `None` if one is damaged; those after it are lost too.
    pub(super) fn read_all(mut bytes: &[u8], records: &mut Vec<Self>) -> Option<()> {
        while !bytes.is_empty() {
            let length = u32::from_ne_bytes(*bytes.get(4..)?.first_chunk()?) as usize;
            records.push(Self::read(bytes.get(..length)?)?);
            bytes = bytes.get(length.next_multiple_of(8)..)?;
        }
        Some(())
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        let (header, rest) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        let half = |index: usize| i32::from_ne_bytes(header.as_chunks().0[index]);
        let word = |index: usize| u64::from_ne_bytes(header.as_chunks().0[index]);
        let fields: [u64; 7] = std::array::from_fn(|index| word(3 + index));
        let content = match half(0) {
            1 => Content::Program { name: text(rest)?, is_forked: fields[0] != 0 },
            2 => allocated(fields, rest)?,
            3 => Content::Freed { id: fields[0] },
            4 => Content::Mappings(rest.to_vec()),
            5 => Content::Status(Status::from_bytes(rest)),
            _ => return None,
        };
        Some(Self { time_ns: word(2), task: Task { pid: half(2), tid: half(3) }, content })
    }
}

fn allocated(fields: [u64; 7], rest: &[u8]) -> Option<Content> {
    let [id, size, weight, pc, sp, frame_pointer, stack_bytes] = fields;
    let (memory, guest) = rest.split_at_checked(stack_bytes as usize)?;
    let mut registers = Registers::new(pc, sp);
    registers.set(Native::FP, Some(frame_pointer));
    let stack = Capture {
        registers: Some(registers),
        is_in_call: true,
        memory: memory.to_vec(),
        ..Capture::default()
    };
    let [tag, owner] = guest.as_chunks().0.first_chunk()?.map(u64::from_ne_bytes);
    let guest = GuestTag { tag, owner };
    let allocation = Box::new(Allocation { id, size, guest });
    (size.max(weight) < MOST_BYTES).then(|| Content::Allocated {
        allocation,
        weight,
        stack: Box::new(stack),
    })
}

/// The text before the first zero byte.
fn text(bytes: &[u8]) -> Option<String> {
    Some(String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next()?).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_record_is_refused_and_those_before_it_are_kept() {
        let record = |kind: u32, length: u32, stack_bytes: u64| {
            let mut bytes = [kind, length, 7, 8].map(u32::to_ne_bytes).concat();
            bytes.extend([9, 1, 24, 1024, 0, 0, 0, stack_bytes].map(u64::to_ne_bytes).concat());
            bytes.extend(b"12345678");
            bytes.extend([5, 6].map(u64::to_ne_bytes).concat());
            bytes
        };
        let whole = record(2, 104, 8);
        for damaged in [record(9, 104, 8), record(2, 0, 8), record(2, 112, 8), record(2, 104, 9)] {
            let mut records = Vec::new();
            assert!(Record::read_all(&[&whole[..], &damaged].concat(), &mut records).is_none());
            let [Record { time_ns: 9, task, content }] = &records[..] else { panic!() };
            let Content::Allocated { allocation, weight: 1024, stack } = content else { panic!() };
            assert_eq!((*task, allocation.size), (Task { pid: 7, tid: 8 }, 24));
            assert_eq!(stack.memory, b"12345678");
            assert_eq!(allocation.guest, GuestTag { tag: 5, owner: 6 });
        }
    }
}
