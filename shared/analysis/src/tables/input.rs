//! What a table is made from.

use std::cell::RefCell;
use std::rc::Rc;

use perfolio_bundle::Unit;

use crate::diff::{Diff, SpreadTable};
use crate::view::{ColourBy, Colours, Outline};
use crate::{DEFAULT_LAZY_THRESHOLD, FunctionRow, PassTable, Selection, Session, Transform};

/// The data that a table shows, and the settings of the tables that have any.
#[derive(Clone)]
pub struct Input<'a> {
    /// The open bundle.
    pub session: &'a Session,
    /// Which part of it to look at.
    pub selection: Selection,
    /// The position of a profile, for a table that shows one.
    pub profile: usize,
    /// The changes to that profile's stacks.
    pub transforms: &'a [Transform],
    /// What the table is about: the function whose callers it lists, the procedure whose ops, the
    /// op whose procedures, or the key of a comparison's topic.
    pub item: Option<&'a str>,
    /// What the names of the wanted rows hold. Only a table that unfolds applies it itself.
    pub filter: &'a str,
    /// Whether a comparison shows shares instead of amounts.
    pub normalised: bool,
    /// An argument evaluated in less than this share of its calls is a lazy candidate.
    pub lazy_threshold: f64,
    /// What gives a function its colour.
    pub colour_by: ColourBy,
    /// Where costly results come from.
    pub results: &'a dyn Results,
}

/// The costly results that several tables share. Each method works its result out afresh; the page
/// overrides them with ones that remember.
pub trait Results {
    /// The profile's call tree.
    fn outline(&self, input: &Input, inverted: bool) -> Rc<RefCell<Outline>> {
        let tree = input.session.call_tree(input.profile, &input.selection, input.transforms);
        Rc::new(RefCell::new(Outline::new(tree, inverted)))
    }

    /// The functions of that tree, when it is not inverted.
    fn functions(&self, input: &Input, top_down: &Outline) -> Rc<Vec<FunctionRow>> {
        Rc::new(top_down.tree().functions(input.session))
    }

    /// The passes by name, and as a tree too if that is needed.
    fn passes(&self, input: &Input, needs_tree: bool) -> Rc<PassTable> {
        let (session, selection) = (input.session, &input.selection);
        Rc::new(if needs_tree {
            session.passes(selection)
        } else {
            session.passes_by_name(selection)
        })
    }

    /// The spread of repeated runs.
    fn spread(&self, input: &Input) -> Rc<Vec<SpreadTable>> {
        Rc::new(input.session.spread(&input.selection))
    }

    /// The colours of the profile's functions.
    fn colours(&self, input: &Input) -> Rc<Colours> {
        Rc::new(Colours::new(input.session, input.profile, input.colour_by))
    }

    /// The open comparison's changes, if there is one.
    fn diff(&self, _input: &Input) -> Rc<Option<Diff>> {
        Rc::new(None)
    }
}

/// Remembers nothing, so that a result lives no longer than its table.
struct Afresh;

impl Results for Afresh {}

impl<'a> Input<'a> {
    /// The default profile under a selection, with every setting at its default.
    pub fn new(session: &'a Session, selection: Selection) -> Self {
        Self {
            session,
            selection,
            profile: 0,
            transforms: &[],
            item: None,
            filter: "",
            normalised: false,
            lazy_threshold: DEFAULT_LAZY_THRESHOLD,
            colour_by: ColourBy::Module,
            results: &Afresh,
        }
    }

    pub(super) fn profile_name(&self) -> &'a str {
        self.session.profiles().get(self.profile).map_or("", |info| &info.name)
    }

    pub(super) fn unit(&self) -> Unit {
        self.session.profiles().get(self.profile).map_or_else(Unit::count, |info| info.unit.clone())
    }

    pub(super) fn top_down(&self) -> Rc<RefCell<Outline>> {
        self.results.outline(self, false)
    }
}
