//! Searching a flamegraph by text or regular expression.

use std::cmp::Reverse;

use perfolio_bundle::FrameId;
use regex_lite::{Regex, RegexBuilder};

use super::Outline;
use crate::Session;
use crate::namesakes::split_label;
use crate::session::frame_ids;
use crate::sorting::OrderByKey;

/// Why a regular expression cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PatternError(#[from] regex_lite::Error);

/// A query that is no regular expression. It is a type of its own so that the web page can use it
/// without carrying the code for those.
#[derive(Clone, Debug)]
pub enum Wanted {
    /// A part of a name in any case, held in lower case.
    Part(String),
    /// A whole name or label, in any case.
    Whole(String),
}

impl Wanted {
    /// In double quotes a query is a whole name.
    pub fn new(query: &str) -> Self {
        match query.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(name) => Self::Whole(name.into()),
            None => Self::Part(query.to_lowercase()),
        }
    }

    /// Whether a name holds a match.
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Part(text) => text.is_empty() || name.to_lowercase().contains(text),
            Self::Whole(whole) => {
                let bare = split_label(name).map(|(bare, _)| bare);
                bare.into_iter().chain([name]).any(|name| is_same_in_any_case(name, whole))
            }
        }
    }
}

/// What to look for in names.
#[derive(Clone, Debug)]
pub enum Pattern {
    /// A name, or a part of one.
    Plain(Wanted),
    /// A regular expression that ignores case.
    Regex(Regex),
}

impl Pattern {
    /// Compiles a query.
    pub fn new(query: &str, is_regex: bool) -> Result<Self, PatternError> {
        Ok(match is_regex {
            true => Self::Regex(RegexBuilder::new(query).case_insensitive(true).build()?),
            false => Self::plain(query),
        })
    }

    /// A query that is no regular expression.
    pub fn plain(query: &str) -> Self {
        Self::Plain(Wanted::new(query))
    }

    /// What it looks for.
    pub fn text(&self) -> &str {
        match self {
            Self::Plain(Wanted::Part(text) | Wanted::Whole(text)) => text,
            Self::Regex(regex) => regex.as_str(),
        }
    }

    /// Whether a name holds a match.
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Plain(wanted) => wanted.matches(name),
            Self::Regex(regex) => regex.is_match(name),
        }
    }

    /// Whether a frame's name or its label holds a match.
    fn finds(&self, session: &Session, frame: FrameId) -> bool {
        let (name, label) = (session.tables().frame_name(frame), session.label(frame));
        match self {
            Self::Plain(Wanted::Whole(whole)) => {
                session.is_called(frame, whole)
                    || [name, label].iter().any(|it| is_same_in_any_case(it, whole))
            }
            _ => self.matches(name) || (label != name && self.matches(label)),
        }
    }
}

fn is_same_in_any_case(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// What a search found.
#[derive(Clone, Debug)]
pub struct Matches {
    /// The weight of the stacks that hold a match, each counted once.
    pub weight: u64,
    /// Whether a link may have folded some matches away.
    pub is_partial: bool,
    frames: Vec<bool>,
    /// Call tree nodes to step through, heaviest first.
    stops: Vec<u32>,
}

impl Matches {
    /// Whether a frame matches.
    pub fn contains(&self, frame: FrameId) -> bool {
        self.frames[frame.index()]
    }

    /// How many places "next" steps through: matching nodes top-down, matching functions inverted.
    pub fn stops(&self) -> usize {
        self.stops.len()
    }
}

impl Outline {
    /// Finds a pattern, in time linear in the frames and nodes.
    pub fn search(&self, session: &Session, pattern: &Pattern) -> Matches {
        let mut frames = Vec::with_capacity(session.function_of.len());
        for id in frame_ids(session.tables()) {
            let known = frames.get(session.function(id).index()).copied();
            frames.push(known.unwrap_or_else(|| pattern.finds(session, id)));
        }
        let tree = self.tree();
        let mut inside = vec![false; tree.nodes.len()];
        let (mut weight, mut stops) = (0, Vec::new());
        for (id, node) in tree.nodes.iter().enumerate().skip(1) {
            let matched = frames[node.frame.index()];
            inside[id] = matched || inside[node.parent as usize];
            weight += if inside[id] { node.own } else { 0 };
            stops.extend(matched.then_some(id as u32));
        }
        stops.order_by_key(|id| Reverse(tree.node(*id).total));
        if self.is_inverted() {
            let mut seen = vec![false; frames.len()];
            stops.retain(|id| {
                !std::mem::replace(&mut seen[session.function(tree.node(*id).frame).index()], true)
            });
        }
        Matches { weight, is_partial: session.is_folded(), frames, stops }
    }

    /// The nodes of the heaviest matches that weigh less than `weight`, as many as are quick to find.
    pub fn light_matches(&mut self, session: &Session, matches: &Matches, weight: f64) -> Vec<u32> {
        const MOST_LEVELS: u32 = 30_000;
        let is_heavy = |id: &u32| self.tree().node(*id).total as f64 >= weight;
        let first = if self.is_inverted() { 0 } else { matches.stops.partition_point(is_heavy) };
        let (mut light, mut levels) = (Vec::new(), 0);
        for index in first..matches.stops() {
            let Some(id) = self.stop(session, matches, index).filter(|_| levels < MOST_LEVELS)
            else {
                break;
            };
            levels += self.made(id).depth;
            light.extend(((self.made(id).total as f64) < weight).then_some(id));
        }
        light
    }

    /// The node of one of a search's stops.
    pub fn stop(&mut self, session: &Session, matches: &Matches, index: usize) -> Option<u32> {
        let tree = self.tree();
        let found = *matches.stops.get(index)?;
        let mut path: Vec<u32> = match self.is_inverted() {
            false => tree.lineage(found).collect(),
            // A function that is never a leaf is shown above the leaf that its heaviest calls lead to.
            true => {
                let heaviest =
                    |id: u32| tree.children(id).max_by_key(|child| tree.node(*child).total);
                std::iter::successors(Some(found), |id| {
                    heaviest(*id).filter(|_| tree.node(*id).own == 0)
                })
                .collect()
            }
        };
        path.reverse();
        let functions: Vec<_> =
            path.iter().map(|id| session.function(tree.node(*id).frame)).collect();
        functions.into_iter().try_fold(Self::ROOT, |at, function| {
            let mut children = self.children(session, at);
            children
                .find(|id| self.made(*id).frame.is_some_and(|it| session.function(it) == function))
        })
    }
}
