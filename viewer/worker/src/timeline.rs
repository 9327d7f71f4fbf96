//! The queries of the timeline and of the counters over time.

use std::collections::BTreeMap;

use perfolio_analysis::view::{CounterTrack, Window, short_name};
use perfolio_viewer_protocol::*;

use crate::context::Answer;
use crate::document::Document;
use crate::flame::category;

impl Answer for GetLanes {
    fn answer(self, document: &Document) -> Option<Lanes> {
        document.timeline(&self.0).as_ref().as_ref().map(|timeline| Lanes {
            run: timeline.run.clone(),
            duration_ns: timeline.duration_ns,
            phases: timeline.phases.clone(),
            lanes: timeline.lanes.clone(),
            is_ranked: timeline.is_ranked,
        })
    }
}

impl Answer for GetBlocks {
    fn answer(self, document: &Document) -> Vec<LaneBlocks> {
        let (session, timeline) = (document.session(&self.scope), document.timeline(&self.scope));
        let Some(timeline) = &*timeline else { return Vec::new() };
        let colours = document.colours(&self.scope, self.colour_by);
        let lane = |window: &Window| {
            let lane = timeline.view(session, window);
            let (mut names, mut positions, mut blocks) = (Vec::new(), BTreeMap::new(), Vec::new());
            let kinds = [BlockKind::Span, BlockKind::Stack, BlockKind::Wait];
            for (kind, found) in kinds.into_iter().zip([lane.spans, lane.stacks, lane.waits]) {
                blocks.extend(found.into_iter().map(|block| TimeBlock {
                    kind,
                    row: block.row,
                    range: block.range,
                    name: *positions.entry(block.frame).or_insert_with(|| {
                        let name = session.label(block.frame);
                        names.push((name.to_owned(), short_name(name)));
                        names.len() as u32 - 1
                    }),
                    paint: category(session, &colours, block.frame),
                    subject: block.subject,
                    unfinished: block.unfinished,
                }));
            }
            blocks.sort_by_key(|block| block.paint);
            LaneBlocks { lane: window.lane as u32, names, blocks }
        };
        self.windows.iter().map(lane).collect()
    }
}

impl Answer for GetTracks {
    fn answer(self, document: &Document) -> Vec<CounterTrack> {
        let (session, selection) = (document.session(&self.scope), &self.scope.selection);
        let range = self.range.or_else(|| session.time_axis(selection));
        range.map_or(Vec::new(), |range| {
            session.counter_tracks(selection, range, self.slices as usize)
        })
    }
}
