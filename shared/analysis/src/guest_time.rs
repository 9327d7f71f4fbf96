//! The profile `guest-time`, added up by the guest's procedure and op.

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind, GUEST_TIME};

use crate::{Selection, Session};

/// The procedure of time outside every procedure. The instruments count ops under the same name.
const NO_PROCEDURE: &str = "<unknown>";
/// The op of time before a guest's first op.
const NO_OP: &str = "[no op]";

/// Nanoseconds, by innermost procedure and op.
pub(crate) type GuestTimes<'a> = HashMap<(&'a str, &'a str), u64>;

/// What the guest was doing in one stack.
#[derive(Clone, Copy, Default)]
struct Doing {
    procedure: Option<FrameId>,
    op: Option<FrameId>,
    /// Whether the stack has reached the host's code, or a marker that stands for it.
    has_ended: bool,
    /// Whether the host function that is asked for is in the stack.
    runs_host: bool,
}

impl Session {
    /// The position of the profile `guest-time`.
    pub fn guest_time(&self) -> Option<usize> {
        self.profile_named(GUEST_TIME)
    }

    /// Whether a frame's function is one of the host's in which some of the guest's time was spent.
    pub fn runs_for_guest(&self, frame: FrameId) -> bool {
        let functions = self.hosts_of_guest.get_or_init(|| self.find_hosts_of_guest());
        functions.get(self.function(frame).index()) == Some(&true)
    }

    fn find_hosts_of_guest(&self) -> Vec<bool> {
        let Some(profile) = self.guest_time() else { return Vec::new() };
        let tables = self.tables();
        let mut is_used = vec![false; tables.stack_count()];
        self.samples(profile, &Selection::default(), &mut |_, it| is_used[it.stack.index()] = true);
        let mut is_host = vec![false; tables.frames().len()];
        for (stack, parent, frame) in tables.stacks().rev() {
            if is_used[stack.index()] {
                is_used[parent.index()] = true;
                is_host[self.function(frame).index()] |= !matches!(
                    tables.frame(frame).kind,
                    FrameKind::Guest | FrameKind::Op | FrameKind::Marker
                );
            }
        }
        is_host
    }

    /// The selected time, or only that in which the function `host` ran beneath the guest. `None`
    /// if the selected runs have no guest time.
    pub(crate) fn guest_times(
        &self,
        selection: &Selection,
        host: Option<&str>,
    ) -> Option<GuestTimes<'_>> {
        let (profile, tables) = (self.guest_time()?, self.tables());
        self.selected_parts(profile, selection).next()?;
        let doings = self.doings(host);
        let mut times = GuestTimes::new();
        self.samples(profile, selection, &mut |_, sample| {
            let Doing { procedure, op, runs_host, .. } = doings[sample.stack.index()];
            if (host.is_none() || runs_host) && sample.weight > 0 {
                let procedure = procedure.map_or(NO_PROCEDURE, |frame| tables.frame_name(frame));
                let op = op.map_or(NO_OP, |frame| tables.frame_name(frame));
                *times.entry((procedure, op)).or_default() += sample.weight;
            }
        });
        Some(times)
    }

    /// One for each stack.
    fn doings(&self, host: Option<&str>) -> Vec<Doing> {
        let tables = self.tables();
        let mut doings = vec![Doing::default(); tables.stack_count()];
        for (stack, parent, frame) in tables.stacks() {
            let mut doing = doings[parent.index()];
            match tables.frame(frame).kind {
                FrameKind::Guest => doing = Doing { procedure: Some(frame), ..Doing::default() },
                FrameKind::Op => (doing.op, doing.has_ended) = (Some(frame), true),
                // In place of the guest's own frames, a marker says that they are not known.
                FrameKind::Marker if !doing.has_ended => {
                    doing = Doing { procedure: Some(frame), op: Some(frame), ..doing };
                    doing.has_ended = true;
                }
                _ => {
                    doing.has_ended = true;
                    doing.runs_host |= host.is_some_and(|name| self.is_called(frame, name));
                }
            }
            doings[stack.index()] = doing;
        }
        doings
    }
}
