//! The words of an address. Links hold them, so each keeps its spelling and meaning for good.

macro_rules! words {
    ($(#[$doc:meta])* $name:ident: $($word:ident $text:literal)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($word,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$word,)*];

            /// How an address spells it.
            pub fn name(self) -> &'static str {
                [$($text,)*][self as usize]
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|word| word.name() == name)
            }
        }
    };
}

words! {
    /// In the order of an address; docs/viewer.md gives their values. Data comes last: a link that
    /// is cut short then loses data, which is noticed, and not its view.
    Key:
    Link "link"  Url "url"  CompareUrl "compare"  File "file"  Runs "runs"  Live "live"
    View "view"  Side "side"  Profile "profile"
    Run "run"  Time "time"  Phase "phase"  Pass "pass"  Subject "subject"
    Process "process"  Thread "thread"  Cpu "cpu"
    Transform "transform"
    Inverted "inverted"  Shape "shape"  Colour "colour"  Zoom "zoom"  Span "span"  Row "row"
    Unfolded "unfolded"  Search "q"  Regex "regex"
    Window "window"  Scroll "scroll"
    Mode "mode"  Item "item"  Sort "sort"  Filter "filter"  Open "open"
    Procedure "procedure"  Threshold "threshold"  Line "line"  Normalised "normalised"
    Function "function"  Part "part"  Instruction "instruction"
    Data "data"  CompareData "compare-data"
}

words! {
    /// The values of [`Key::View`].
    ViewId:
    Changes "changes"  Overview "overview"  Flame "flame"  Timeline "timeline"
    Functions "functions"  Processes "processes"  Passes "passes"  Ops "ops"  Callsites "callsites"
    Counters "counters"  Metrics "metrics"  Source "source"  Spread "spread"  Trend "trend"
}

impl Key {
    /// The keys that say where the data is.
    pub const SOURCES: [Self; 4] = [Self::Url, Self::CompareUrl, Self::Data, Self::CompareData];
}
