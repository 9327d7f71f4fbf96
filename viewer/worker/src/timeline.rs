//! The queries of the timeline, of the waterfall and of the counters over time.

use std::collections::BTreeMap;

use perfolio_analysis::OrderByKey;
use perfolio_analysis::notable_processes;
use perfolio_analysis::view::{CounterTrack, Window, short_name};
use perfolio_bundle::Process;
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
            blocks.order_by_key(|block| block.paint);
            LaneBlocks { lane: window.lane as u32, names, blocks }
        };
        self.windows.iter().map(lane).collect()
    }
}

impl Answer for GetTracks {
    fn answer(self, document: &Document) -> Vec<CounterTrack> {
        let (session, selection) = (document.session(&self.scope), &self.scope.selection);
        let range = self.range.or_else(|| session.selected_time(selection));
        range.map_or(Vec::new(), |range| {
            session.counter_tracks(selection, range, self.slices as usize)
        })
    }
}

impl Answer for GetWaterfall {
    fn answer(self, document: &Document) -> Option<Waterfall> {
        /// A canvas cannot be much taller than this many rows.
        const MOST_ROWS: usize = 400;
        let session = document.session(&self.0);
        let (index, run) = session.typical_run(&self.0.selection)?;
        let (labels, wall) = (session.run_labels(), &run.wall);
        // A step of the critical path is worth as much as a far longer one beside it.
        let worth =
            |it: &Process| it.duration_ns.saturating_mul(if it.is_critical { 16 } else { 1 });
        let notable = notable_processes(wall.processes.iter().collect());
        let mut worths: Vec<u64> = notable.iter().copied().map(worth).collect();
        worths.order_by(Ord::cmp);
        let least = worths[worths.len().saturating_sub(MOST_ROWS)];
        let shown = notable.into_iter().filter(|process| worth(process) >= least);
        let processes: Vec<Process> = shown.take(MOST_ROWS).cloned().collect();
        Some(Waterfall {
            run: if labels.len() > 1 { labels[index].clone() } else { String::new() },
            duration_ns: run.info.duration_ns?,
            cpus: wall.cpus,
            busy: wall.busy.clone(),
            left_out: (wall.processes.len() - processes.len()) as u64,
            processes,
        })
    }
}
