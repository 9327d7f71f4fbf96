//! A profile's outermost fields, one at a time: decoded all at once, they could take forty times
//! the memory of the file, and a fault would have no place.

use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, skip_field};

use crate::error::{Cause, Fault, Place, Result};
use crate::pprof_schema::Profile;

const SAMPLE_TAG: u32 = 2;
/// Room for the deepest stack and the longest name that are allowed.
const MAX_FIELD_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    tag: u32,
    wire_type: WireType,
    /// With its key.
    pub(super) bytes: &'a [u8],
    offset: usize,
}

/// Ends after a fault.
pub(super) fn fields(file: &[u8]) -> impl Iterator<Item = Result<Field<'_>>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let field = (offset < file.len()).then(|| field_at(file, offset))?;
        offset = field.as_ref().map_or(file.len(), |field| offset + field.bytes.len());
        Some(field)
    })
}

fn field_at(file: &[u8], offset: usize) -> Result<Field<'_>> {
    let damaged =
        |_| Fault::malformed("a field is cut short or damaged").at(Place::Byte(offset as u64));
    let mut rest = &file[offset..];
    let (tag, wire_type) = decode_key(&mut rest).map_err(damaged)?;
    skip_field(wire_type, tag, &mut rest, DecodeContext::default()).map_err(damaged)?;
    Ok(Field { tag, wire_type, bytes: &file[offset..file.len() - rest.len()], offset })
}

impl Field<'_> {
    pub(super) fn is_sample(self) -> bool {
        self.tag == SAMPLE_TAG
    }

    /// Whether `profile.proto` has a field of this number and type.
    pub(super) fn is_known(self) -> bool {
        matches!(
            (self.tag, self.wire_type),
            (1..=6 | 11 | 13, WireType::LengthDelimited) | (7..=10 | 12..=15, WireType::Varint)
        )
    }

    /// A profile that holds this field alone.
    pub(super) fn decode(self) -> Result<Profile> {
        if self.bytes.len() > MAX_FIELD_BYTES {
            let limits = "a field is past the limit of 4 MiB; a name's limit is 1 MiB, and a \
                          stack's 100,000 frames";
            return Err(self.place(Cause::Limit(limits.into()).into()));
        }
        Profile::decode(self.bytes).map_err(|error| self.place(Fault::malformed(error.to_string())))
    }

    pub(super) fn place(self, fault: Fault) -> Fault {
        fault.at(Place::Byte(self.offset as u64))
    }
}
