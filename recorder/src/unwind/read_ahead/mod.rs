//! Unwinding through code that has no tables, such as musl or hand-written assembly.
//!
//! A function knows where its return address is, or it could not return. So we read its
//! instructions from the sampled one onwards, as far as some return, and note what they do to the
//! stack. Unlike reading the prologue, this needs no symbol to tell where the function starts.
//!
//! ```text
//!   sampled ->  imul rax, rdx
//!               add  rsp, 24      sp + 24
//!               pop  rbp          sp + 32     the caller's rbp is at sp + 24
//!               ret                           the return address is at sp + 32
//! ```

mod aarch64;
mod code;
mod outcome;
mod x86_64;

use perfolio_symbols::Elf;

use self::code::Code;
pub(super) use self::outcome::Ahead;
use crate::arch::Architecture;

/// Reads on from an instruction. If `is_in_call`, `address` is the last byte of a call.
pub(super) fn from<A: Architecture>(elf: &Elf, address: u64, is_in_call: bool) -> Ahead {
    from_code::<A>(|addresses| elf.read_code(addresses), address, is_in_call)
}

/// The same for code that is in no binary.
pub(super) fn from_code<A: Architecture>(
    read: impl Fn(std::ops::Range<u64>) -> Option<Vec<u8>>,
    address: u64,
    is_in_call: bool,
) -> Ahead {
    let mut code = Code::new(read);
    match A::LINK {
        None => x86_64::read(&mut code, address.wrapping_add(is_in_call.into()), is_in_call),
        Some(link) if !is_in_call => aarch64::read(&mut code, address, A::SP, link),
        Some(_) => Ahead::Unclear,
    }
}

/// How far the first instructions of an x86-64 function move its stack pointer below its frame pointer.
pub(super) fn frame_bytes(elf: &Elf, start: u64) -> u64 {
    x86_64::frame_bytes(&mut Code::new(|addresses| elf.read_code(addresses)), start)
}

/// Whether the instruction before an address may be an x86-64 call.
pub(super) fn follows_call(elf: &Elf, address: u64) -> bool {
    x86_64::follows_call(&mut Code::new(|addresses| elf.read_code(addresses)), address)
}
