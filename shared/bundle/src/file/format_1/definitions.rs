//! The section that says in which file each frame's function is defined.

use crate::file::codec::{Codec, Decoder, Encoder, UncheckedBundle};
use crate::{Bundle, Error, StrId};

pub(super) const DEFINITIONS: Codec = Codec { tag: *b"DEFS", write, read };

/// The stored shape, which is frozen: a frame, as its distance from the frame of the entry before,
/// and the string that is its `defined_in`.
type Entry = (u32, u32);

fn write(bundle: &Bundle, out: Encoder) -> Result<(), Error> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut previous = 0;
    for (id, frame) in (0..).zip(bundle.tables().frames()) {
        if let Some(path) = frame.defined_in {
            entries.push((id - previous, path.0));
            previous = id;
        }
    }
    if entries.is_empty() { Ok(()) } else { out.value(&entries) }
}

fn read(mut input: Decoder, bundle: &mut UncheckedBundle) -> Result<(), Error> {
    let mut id = 0usize;
    for (distance, path) in input.value::<Vec<Entry>>()? {
        id = id.saturating_add(distance as usize);
        match bundle.tables.frames.get_mut(id) {
            Some(frame) if frame.defined_in.is_none() => frame.defined_in = Some(StrId(path)),
            Some(_) => return Err(input.damaged("it lists a frame twice")),
            None => return Err(input.damaged("it lists a frame that the bundle does not have")),
        }
    }
    Ok(())
}
