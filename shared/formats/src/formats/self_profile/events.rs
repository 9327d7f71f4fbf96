//! The stream of events. Each is two string ids, a thread and two numbers of 48 bits.

use super::streams::{Streams, number, records};
use crate::error::Result;

/// In place of an end, these mark the events that are no intervals.
const INSTANT: u64 = 0xFFFF_FFFF_FFFF;
const INTEGER: u64 = INSTANT - 1;

#[derive(Clone, Copy)]
pub(super) struct Event {
    /// The id of a string such as `Query`.
    pub(super) kind: u64,
    /// The id of a string with its label and arguments.
    pub(super) id: u64,
    pub(super) thread: u32,
    pub(super) payload: Payload,
}

#[derive(Clone, Copy)]
pub(super) enum Payload {
    /// Times count from the start of the profile.
    Interval {
        start_ns: u64,
        end_ns: u64,
    },
    Instant,
    Integer(u64),
}

pub(super) fn all(streams: &Streams) -> Result<impl Iterator<Item = Event>> {
    let width = streams.id_bytes;
    Ok(records(&streams.events, 2 * width + 16, "event")?.map(move |record| {
        let (ids, rest) = record.split_at(2 * width);
        // The low 32 bits of both numbers come first, and then the high 16 bits of each.
        let first = number(&rest[4..8]) | number(&rest[14..16]) << 32;
        let second = number(&rest[8..12]) | number(&rest[12..14]) << 32;
        Event {
            kind: number(&ids[..width]),
            id: number(&ids[width..]),
            thread: number(&rest[..4]) as u32,
            payload: match second {
                INSTANT => Payload::Instant,
                INTEGER => Payload::Integer(first),
                _ => Payload::Interval { start_ns: first, end_ns: second },
            },
        }
    }))
}
