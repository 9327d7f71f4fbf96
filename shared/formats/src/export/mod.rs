//! Handing a bundle to other tools.

mod chrome;
mod error;
mod folded;
mod pprof;
mod request;
mod speedscope;
mod stacks;
mod svg;
mod text;
mod wyvern;

use std::io::{BufWriter, Write};

use perfolio_analysis::Session;

pub use self::error::{ExportError, check_size};
pub use self::request::Request;

/// A format that other tools read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Export {
    /// One profile as folded stacks.
    Folded,
    /// One profile as a flamegraph.
    Svg,
    /// Every profile, as the sample types of a gzipped pprof file.
    Pprof,
    /// Every profile, in speedscope's own format.
    Speedscope,
    /// The timeline of passes for Perfetto, or one profile where there is no timeline.
    Chrome,
    /// The callsites, as Wyvern's compiler pass reads them.
    WyvernCsv,
}

impl Export {
    /// Every format.
    pub const ALL: [Self; 6] =
        [Self::Folded, Self::Svg, Self::Pprof, Self::Speedscope, Self::Chrome, Self::WyvernCsv];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Folded => "folded",
            Self::Svg => "svg",
            Self::Pprof => "pprof",
            Self::Speedscope => "speedscope",
            Self::Chrome => "chrome",
            Self::WyvernCsv => "wyvern-csv",
        }
    }

    /// How its files end, without the first dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Folded => "folded",
            Self::Svg => "svg",
            Self::Pprof => "pb.gz",
            Self::Speedscope => "speedscope.json",
            Self::Chrome => "trace.json",
            Self::WyvernCsv => "csv",
        }
    }

    /// Its media type.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Folded => "text/plain",
            Self::Svg => "image/svg+xml",
            Self::Pprof => "application/gzip",
            Self::Speedscope | Self::Chrome => "application/json",
            Self::WyvernCsv => "text/csv",
        }
    }

    /// Whether it can show both sides of a comparison.
    pub fn compares(self) -> bool {
        matches!(self, Self::Folded | Self::Svg)
    }

    /// What it would leave out of a request, in a few words.
    pub fn omission(self, request: Request) -> Option<&'static str> {
        let is_restricted = !request.selection.facets().is_empty();
        let is_transformed = !request.transforms.is_empty();
        match self {
            Self::WyvernCsv if is_restricted || is_transformed => Some("whole runs"),
            Self::Chrome if is_transformed && chrome::draws_spans(request) => {
                Some("passes, without the transforms")
            }
            _ => None,
        }
    }

    /// Whether the bundle holds anything that this format can carry.
    pub fn has_data(self, session: &Session) -> bool {
        let mut runs = session.bundle().runs().iter();
        let has_weight = session.profiles().iter().any(|profile| profile.total > 0);
        match self {
            Self::Folded | Self::Svg | Self::Pprof | Self::Speedscope => has_weight,
            Self::Chrome => has_weight || runs.any(chrome::has_timeline),
            Self::WyvernCsv => runs.any(|run| !run.callsites.is_empty()),
        }
    }
}

/// Writes the selected data, or nothing when there is none. `out` needs no buffer of its own.
pub fn export(format: Export, request: Request, out: &mut dyn Write) -> Result<(), ExportError> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    match format {
        Export::Folded => folded::write(request, &mut out),
        Export::Svg => svg::write(request, &mut out),
        Export::Pprof => pprof::write(request, &mut out),
        Export::Speedscope => speedscope::write(request, &mut out),
        Export::Chrome => chrome::write(request, &mut out),
        Export::WyvernCsv => wyvern::write(request, &mut out),
    }?;
    Ok(out.flush()?)
}
