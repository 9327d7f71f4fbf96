//! What the page draws, cut down to what its pixels can show.

mod address;
mod colours;
mod flame;
mod fold;
mod outline;
mod search;
mod short_name;
mod source;
mod strip;
mod timeline;

pub use colours::{COLOURS, ColourBy, Colours, digest};
pub use flame::{FlameBox, Part, Viewport};
pub use outline::{Outline, OutlineNode};
pub use search::{Matches, Pattern, PatternError};
pub use short_name::short_name;
pub use source::{LineCost, SourceEntry, SourceText};
pub use strip::{CounterTrack, PhaseBand, Strip};
pub use timeline::{Block, Lane, LaneInfo, Timeline, Window};
