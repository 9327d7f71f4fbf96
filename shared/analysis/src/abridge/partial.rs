//! Finding the sums that folding has made too small, by adding them up before and after.
//!
//! Folding only ever takes a sample's weight away from a function or a line. So a sum that is the
//! same over all samples is the same under every selection too.

use hashbrown::HashMap;
use perfolio_bundle::{Bundle, FrameId, Partial};

use crate::session::frame_ids;
use crate::{Selection, Session, Transform};

/// What a sum is over: a function, a source file, or a line of that.
type Key<'a> = (Partial, &'a str, Option<u32>);

/// Each sum over the profiles that a copy keeps, both with and without the sender's transforms.
pub(super) struct Sums<'a>(HashMap<Key<'a>, u128>);

impl<'a> Sums<'a> {
    pub(super) fn new(session: &'a Session, transforms: &[Transform], with_memory: bool) -> Self {
        let (tables, all) = (session.tables(), Selection::default());
        let mut sums = HashMap::new();
        let mut add = |frame, sum, weight: u64| {
            *sums.entry(key(session, frame, sum)).or_default() += u128::from(weight);
        };
        let is_kept =
            |at: &usize| with_memory || !session.profiles()[*at].meaning().weights.are_memory();
        let shapes = [Some(&[][..]), Some(transforms).filter(|all| !all.is_empty())];
        for transforms in shapes.into_iter().flatten() {
            for profile in (0..session.profiles().len()).filter(is_kept) {
                for of in session.call_tree(profile, &all, transforms).sums(&session.function_of) {
                    add(of.frame, Partial::OWN, of.own);
                    add(of.frame, Partial::TOTAL, of.total);
                }
                let has_sources =
                    !session.bundle().sources().is_empty() || !tables.codes().is_empty();
                for sum in [Partial::LINE, Partial::FILE].into_iter().filter(|_| has_sources) {
                    let key = |frame| Some(key(session, frame, sum));
                    for of in session.costs_by(key, profile, &all, transforms).0 {
                        // Of a file, only the self weight is shown.
                        add(of.frame, sum, of.own);
                        add(of.frame, sum, if sum == Partial::LINE { of.total } else { 0 });
                    }
                }
            }
        }
        Self(sums)
    }

    /// Marks the frames of a copy of the bundle that these sums are of. The marks that the copy has
    /// from that bundle stay.
    pub(super) fn mark(&self, copy: Bundle, transforms: &[Transform]) -> Bundle {
        let copy = Session::new(copy);
        let remaining = Sums::new(&copy, transforms, true);
        let marks = |frame| {
            let sums = [Partial::OWN, Partial::TOTAL, Partial::LINE, Partial::FILE].into_iter();
            let is_partial = |sum: &Partial| {
                let key = key(&copy, frame, *sum);
                let has_key = !key.1.is_empty();
                has_key && remaining.0.get(&key).unwrap_or(&0) != self.0.get(&key).unwrap_or(&0)
            };
            sums.filter(is_partial).fold(copy.tables().frame(frame).partial, Partial::and)
        };
        let marks: Vec<Partial> = frame_ids(copy.tables()).map(marks).collect();
        drop(remaining);
        let mut copy = copy.into_bundle();
        copy.mark_frames(marks);
        copy
    }
}

fn key(session: &Session, id: FrameId, sum: Partial) -> Key<'_> {
    let frame = session.tables().frame(id);
    let file = frame.file.map_or("", |file| session.tables().string(file));
    match sum {
        Partial::LINE => (sum, file, frame.line),
        Partial::FILE => (sum, file, None),
        _ => (sum, session.label(id), None),
    }
}
