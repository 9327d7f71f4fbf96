//! What the page draws, cut down to what its pixels can show.

mod address;
mod blocks;
mod carry;
mod colours;
mod flame;
mod fold;
mod histogram;
mod outline;
mod processes;
mod search;
mod short_name;
mod slices;
mod source;
mod strip;
mod timeline;
mod tracks;

pub use blocks::{Block, Lane, Window};
pub use colours::{COLOURS, ColourBy, Colours, digest};
pub use flame::{FlameBox, Part, Viewport};
pub use histogram::LogBars;
pub use outline::{Outline, OutlineNode};
pub use processes::{ProcessRow, ProcessTable};
pub use search::{Matches, Pattern, PatternError, Wanted};
pub use short_name::short_name;
pub use source::{LineCost, SourceEntry, SourceText};
pub use strip::{PhaseBand, Strip};
pub use timeline::{LaneInfo, Timeline};
pub use tracks::CounterTrack;
