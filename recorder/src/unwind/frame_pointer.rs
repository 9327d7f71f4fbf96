//! Finding a frame pointer that the sample does not have.
//!
//! The kernel shows no register of a sleeping thread but its stack pointer and program counter. A
//! function that keeps a frame pointer has tables in terms of it, and usually some callee has saved it.
//! If none has, we look for what it points at: the caller's frame pointer, and a return address.

use super::maps::Maps;
use super::read_ahead;
use crate::arch::Architecture;
use crate::binary::Binary;
use crate::stream::Place;

/// How far a frame may reach beyond what its first instructions make, as by `alloca`.
const SEARCHED_BYTES: u64 = 32 << 10;
/// No caller's frame is further away than this.
const LARGEST_FRAME_BYTES: u64 = 8 << 20;

/// For the function of `binary` that is at `address`, with the stack pointer `sp`.
pub(super) fn find<A: Architecture>(
    (binary, address): (&Binary, u64),
    sp: u64,
    maps: &Maps,
    read: &mut impl FnMut(u64) -> Option<u64>,
) -> Option<u64> {
    // The frame's own variables may hold return addresses of earlier calls, so they are passed over.
    let start = binary.unwind_tables().function_start(address).filter(|_| A::LINK.is_none());
    let own_bytes =
        start.zip(binary.elf.as_ref().ok()).map(|(start, elf)| read_ahead::frame_bytes(elf, start));
    let first = sp.checked_add(own_bytes.unwrap_or(0))?;
    for pointer in (first..first.checked_add(SEARCHED_BYTES)?).step_by(8) {
        let (saved, return_address) = (read(pointer)?, read(pointer + 8)?);
        let (Place::Binary(_, address), Some(caller)) = maps.locate_call(return_address) else {
            continue;
        };
        let is_frame = match (A::LINK, &caller.elf) {
            (None, Ok(elf)) => read_ahead::follows_call(elf, address + 1),
            _ => saved == 0 || saved.wrapping_sub(pointer) < LARGEST_FRAME_BYTES,
        };
        if is_frame {
            return Some(pointer);
        }
    }
    None
}
