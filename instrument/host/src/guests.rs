//! What the guest of a virtual machine was doing at the instant of a sample.

use std::collections::HashMap;

use perfolio_bundle::{Builder, FrameId, FrameKind, StackId};
use perfolio_instrument_layout::v1::scope;
use perfolio_instrument_layout::{Choice, Totals, add_guest_stacks};

/// A guest stack and an op, in the numbers of the thread that was in them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GuestTag {
    /// The words of those names in a [`scope`].
    pub tag: u64,
    /// See `tag`.
    pub owner: u64,
}

/// A [`scope`] in a copy of a native stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GuestScope {
    /// Where it lay in the thread's stack.
    pub address: u64,
    /// A return address in the function that opened it.
    pub site: u64,
    /// What it said.
    pub tag: GuestTag,
}

impl GuestScope {
    /// How much of a stack one takes.
    pub const BYTES: u64 = scope::WORDS as u64 * 8;

    /// The innermost scope in `copy`, which begins at the address `start`.
    pub fn find(start: u64, copy: &[u8]) -> Option<Self> {
        let unaligned = start.wrapping_neg() % 8;
        let (words, _) = copy.get(unaligned as usize..)?.as_chunks::<8>();
        let mut innermost: Option<Self> = None;
        let mut address = start.wrapping_add(unaligned);
        for window in words.array_windows::<{ scope::WORDS }>() {
            let word = |index: usize| u64::from_ne_bytes(window[index]);
            let signature = scope::signature(address);
            if word(scope::SIGNATURE) == signature && word(scope::COUNTERSIGNATURE) == !signature {
                let tag = GuestTag { tag: word(scope::TAG), owner: word(scope::OWNER) };
                // Inlining can put two scopes into one frame, in either order.
                if innermost.is_none_or(|it| scope::depth(it.tag.owner) < scope::depth(tag.owner)) {
                    innermost = Some(Self { address, site: word(scope::SITE), tag });
                }
            }
            address = address.wrapping_add(8);
        }
        innermost
    }
}

/// The stacks and ops that one thread's tags stand for.
#[derive(Default)]
pub(crate) struct GuestNames {
    /// One for each frame that has been read.
    stacks: Vec<StackId>,
    ops: HashMap<u32, FrameId>,
    op_cells_read: usize,
}

impl GuestNames {
    /// Takes in what the thread has defined since the last call.
    pub(crate) fn catch_up(&mut self, totals: &Totals, builder: &mut Builder) {
        add_guest_stacks(totals, &mut self.stacks, builder);
        for cell in totals.ops.iter().skip(self.op_cells_read) {
            if let Some(id) = cell.id {
                let name = &totals.names[cell.name];
                self.ops.entry(id).or_insert_with(|| builder.named_frame(name, FrameKind::Op));
            }
        }
        self.op_cells_read = totals.ops.len();
    }

    /// The chosen parts of a tag as one stack, with the op innermost. `None` if one is not known.
    pub(crate) fn stack(
        &self,
        tag: u64,
        choice: &Choice,
        builder: &mut Builder,
    ) -> Option<StackId> {
        let mut stack = StackId::EMPTY;
        if let Some(frame) = scope::frame(tag).checked_sub(1).filter(|_| choice.has("stacks")) {
            stack = *self.stacks.get(frame as usize)?;
        }
        if scope::op(tag) != 0 && choice.has("ops") {
            stack = builder.push(stack, *self.ops.get(&scope::op(tag))?);
        }
        Some(stack)
    }
}

/// The names of a thread that has ended. Its last samples may still be on their way.
pub(crate) struct EndedGuest {
    pub(crate) ids: (u32, u32),
    pub(crate) end: u64,
    pub(crate) names: GuestNames,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signed(address: u64, depth: u32) -> [u64; scope::WORDS] {
        let signature = scope::signature(address);
        [signature, 7, !signature, scope::owner(1, depth), 9]
    }

    fn find(start: u64, scopes: &[[u64; scope::WORDS]]) -> Option<u64> {
        let padding = vec![0; (start.wrapping_neg() % 8) as usize];
        let words = scopes.as_flattened().iter().flat_map(|word| word.to_ne_bytes());
        let copy: Vec<u8> = padding.into_iter().chain(words).collect();
        GuestScope::find(start, &copy).map(|found| found.address)
    }

    #[test]
    fn the_innermost_scope_is_found_and_a_copy_of_one_is_not() {
        assert_eq!(find(800, &[signed(800, 1), signed(840, 0)]), Some(800));
        assert_eq!(find(800, &[signed(800, 0), signed(840, 1)]), Some(840));
        assert_eq!(find(797, &[signed(840, 5), signed(840, 0)]), Some(840));
        assert_eq!(find(u64::MAX, &[signed(800, 0)]), None);
        assert_eq!(GuestScope::find(801, &[0; 3]), None);
    }
}
