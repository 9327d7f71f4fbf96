//! The flamegraph. Positions are shares of its whole width, from 0 to 1.

use std::ops::Range;

use perfolio_analysis::view::{ColourBy, Part, Viewport};

use crate::{Figures, Scope};

crate::messages! {
    /// One call tree. Node ids hold only within it.
    pub struct Graph {
        pub scope: Scope,
        pub inverted: bool,
    }

    #[derive(Default)]
    pub struct Search {
        pub text: String,
        pub is_regex: bool,
    }

    /// Finds the zoomed node by its address.
    pub struct Locate {
        pub graph: Graph,
        pub address: String,
        pub unfolded: bool,
    }

    pub struct Located {
        pub graph: Graph,
        pub node: u32,
        pub depth: u32,
        pub row: u32,
        pub span: Range<f64>,
        /// Its weight and share, formatted.
        pub weight: String,
        pub is_empty: bool,
        pub max_depth: u32,
        /// Whether the graph is deep enough for its trunks to be worth folding.
        pub can_fold: bool,
        pub is_folded: bool,
        /// The last few frames on the way to it, outermost first, with their addresses.
        pub crumbs: Vec<(String, String)>,
    }

    pub struct GetPicture {
        pub graph: Graph,
        pub viewport: Viewport,
        pub colour_by: ColourBy,
        pub search: Search,
        /// In a comparison, whether colours follow shares and not amounts.
        pub normalised: bool,
    }

    pub struct Picture {
        pub graph: Graph,
        pub tiles: Vec<Tile>,
    }

    /// One box.
    pub struct Tile {
        pub part: Part,
        pub row: u32,
        pub span: Range<f64>,
        pub paint: Paint,
        /// Empty when it is too thin for one.
        pub label: String,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum Paint {
        Quiet,
        Matched,
        /// A category's colour, in one of three shades that tell neighbours apart.
        Category { colour: u8, shade: u8 },
        /// From -8, much less than before, to 8, much more.
        Change(i8),
    }

    pub struct Describe {
        pub graph: Graph,
        pub node: u32,
    }

    pub struct Described {
        pub address: String,
        /// `None` for the root.
        pub function: Option<Function>,
        pub figures: Figures,
    }

    /// What the actions on a function need to know.
    pub struct Function {
        pub name: String,
        pub library: Option<String>,
        /// Its embedded source file, and a line of it.
        pub source: Option<(String, Option<u32>)>,
        /// Whether its machine code is embedded.
        pub has_code: bool,
        /// Whether it is host code in the profile `guest-time`.
        pub runs_for_guest: bool,
    }

    /// The address in the second graph of the frame that has this address in the first.
    pub struct CarryZoom(pub Graph, pub Graph, pub String);

    pub struct GetLegend(pub Scope, pub ColourBy);

    pub struct CountMatches(pub Graph, pub Search);

    pub struct MatchCount {
        pub count: u32,
        /// The share of the graph in stacks that hold a match.
        pub share: f64,
        /// Whether a link may have folded some.
        pub is_partial: bool,
    }

    /// The address of a search's n-th match, heaviest first.
    pub struct FindMatch(pub Graph, pub Search, pub u32);
}

impl Tile {
    /// The one node that it stands for.
    pub fn node(&self) -> Option<u32> {
        if let Part::Node(node) = self.part { Some(node) } else { None }
    }
}
