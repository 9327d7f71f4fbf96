//! Only Linux has a collector, and so nothing asks for counters here.

use perfolio_instrument_layout::v1;

pub(super) type Counts = [Option<u64>; v1::PASS_COUNTERS];

pub(super) struct Meter;

impl Meter {
    pub(super) fn open() -> Self {
        Self
    }

    pub(super) fn read_at_start(&mut self) -> Counts {
        Counts::default()
    }

    pub(super) fn read_at_stop(&mut self) -> Counts {
        Counts::default()
    }
}
