//! Opening files, and what the shell shows about them.

use perfolio_analysis::{Choices, Overview, ProfileInfo, Selection, Transform};

/// Labels with their formatted values.
pub type Figures = Vec<(String, String)>;

crate::messages! {
    /// Which of the open profiles is meant. One that is open alone is `After`.
    #[derive(Copy, Default)]
    pub enum Side {
        Before,
        #[default]
        After,
        Both,
    }

    /// The data that a view shows.
    #[derive(Default)]
    pub struct Scope {
        pub side: Side,
        /// A profile's name; an unknown one means the default profile.
        pub profile: String,
        pub selection: Selection,
        pub transforms: Vec<Transform>,
    }

    /// What one attached blob holds.
    pub struct Input {
        pub name: String,
        /// Whether it is the data of a shared link, and not a file.
        pub is_link: bool,
    }

    /// How inputs become one profile or two.
    #[derive(Copy)]
    pub enum Arrangement {
        /// This many come before; the rest come after.
        Split(u32),
        /// Two inputs that measure the same thing are compared; all others are merged.
        Guess,
    }

    /// Has the browser optimise the worker's code, while the user is still choosing a file.
    pub struct WarmUp;

    /// Reads the attached blobs, one per input.
    pub struct Load {
        pub inputs: Vec<Input>,
        pub arrangement: Arrangement,
        /// The positions of the runs to compare among all inputs, as in `0-9_10-12,15`; or empty.
        pub compared_runs: String,
    }

    pub struct Opened {
        pub before: Option<Summary>,
        pub after: Summary,
        /// How many of the inputs came before.
        pub before_inputs: u32,
    }

    /// What one side is and holds.
    pub struct Summary {
        pub title: String,
        /// The files that it came from, or else its title.
        pub name: String,
        pub facts: Vec<String>,
        pub duration_ns: Option<u64>,
        pub runs: Vec<String>,
        /// With those that a link has added up.
        pub run_count: u32,
        pub profiles: Vec<ProfileInfo>,
        pub has: Contents,
        /// What was left out to fit a link.
        pub left_out: Option<String>,
    }

    #[derive(Copy)]
    pub struct Contents {
        pub times: bool,
        pub timeline: bool,
        pub stacks: bool,
        pub processes: bool,
        pub passes: bool,
        pub subjects: bool,
        pub heap: bool,
        pub waterfall: bool,
        pub ops: bool,
        pub procedures: bool,
        pub guest_time: bool,
        pub callsites: bool,
        pub counters: bool,
        pub metrics: bool,
        pub sources: bool,
        pub code: bool,
        pub repeats: bool,
        pub history: bool,
    }

    pub struct GetChoices(pub Scope);

    pub struct Filters {
        pub choices: Choices,
        /// The processes' names, which unlike their ids hold across runs.
        pub programs: Vec<String>,
        pub passes: Vec<String>,
    }

    pub struct GetStrip {
        pub scope: Scope,
        pub slices: u32,
    }

    pub struct GetOverview(pub Scope);

    pub struct OverviewPage {
        pub overview: Overview,
        /// What ran, where and when.
        pub about: Figures,
    }

    /// The kinds of data that differ in what they can be selected by.
    #[derive(Copy)]
    pub enum DataKind {
        Overview,
        Profile,
        /// A profile in a comparison, which shows the mean of its repeats.
        Changes,
        Passes,
        Ops,
        Callsites,
        Counters,
        Metrics,
        Timeline,
        Waterfall,
        /// Values of whole runs and of their parts, side by side.
        Repeats,
    }

    /// What must be said above a view: which parts of the selection do not apply to it.
    pub struct GetNotices(pub Scope, pub DataKind);

    /// The fragment of a route that a click leads to, without what would hide the thing clicked.
    pub struct Reveal {
        pub route: String,
        /// The keys that the click has set, as a fragment.
        pub clicked: String,
    }
}

impl Scope {
    /// The same data in a comparison, where a run's label would name one side only.
    #[must_use]
    pub fn of_both_sides(self) -> Self {
        Self { side: Side::Both, selection: Selection { run: None, ..self.selection }, ..self }
    }
}

impl Summary {
    /// Whether the two need the same tabs and controls.
    pub fn has_layout_of(&self, other: &Self) -> bool {
        let names = |it: &Self| it.profiles.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
        self.has == other.has && self.runs == other.runs && names(self) == names(other)
    }

    /// The profile with this name, or the default one.
    pub fn profile(&self, name: &str) -> Option<&ProfileInfo> {
        self.profiles.iter().find(|profile| profile.name == name).or(self.profiles.first())
    }
}
