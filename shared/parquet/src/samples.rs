//! The tables `samples` and `stacks`.

use std::cell::OnceCell;

use parquet::data_type::ByteArray;
use perfolio_analysis::{Session, Shape};
use perfolio_bundle::{FrameId, Sample, StackId};
use perfolio_formats::{Request, check_size};

use crate::error::Error;
use crate::table::Type::{Integer, Number, Text, Texts};
use crate::table::{Cell, Folder};

/// The names of frames, each copied once and only if it is needed.
struct Names<'a> {
    session: &'a Session,
    by_frame: Vec<OnceCell<ByteArray>>,
}

impl Names<'_> {
    fn of(&self, frame: FrameId) -> &ByteArray {
        self.by_frame[frame.index()].get_or_init(|| self.session.label(frame).into())
    }

    fn innermost(&self, stack: StackId) -> Cell {
        self.session.tables().split(stack).map(|(_, frame)| self.of(frame)).into()
    }
}

/// `request` is of a session with one run. Its stacks are numbered from `first_id`.
pub(crate) fn write(
    folder: &Folder,
    request: Request,
    profiles: &[usize],
    first_id: i64,
) -> Result<(), Error> {
    let (session, shape) = (request.session, request.shape());
    let names = Names { session, by_frame: vec![OnceCell::new(); session.tables().frames().len()] };
    let id = |stack: StackId| Cell::from(first_id.wrapping_add(stack.0.into()));
    let each = |profile: usize, visit: &mut dyn FnMut(Sample)| {
        session.samples(profile, request.selection, &mut |_, sample| {
            if let Some(stack) = shape.target(sample.stack).filter(|_| sample.weight > 0) {
                visit(Sample { stack, ..sample });
            }
        });
    };
    let mut is_used = vec![false; session.tables().stack_count()];
    profiles.iter().for_each(|profile| each(*profile, &mut |it| is_used[it.stack.index()] = true));
    let used =
        (0..).map(StackId).zip(is_used).filter_map(|(stack, is_used)| is_used.then_some(stack));
    write_stacks(folder, &names, &shape, &used.collect::<Vec<_>>(), &id)?;

    let threads = session.bundle().runs().iter().flat_map(|run| &run.threads);
    let text = |text: &str| (!text.is_empty()).then(|| ByteArray::from(text));
    let threads: Vec<_> = threads.map(|it| (it, text(&it.process), text(&it.name))).collect();
    let columns = [
        ("profile", Text),
        ("unit", Text),
        ("weight", Number),
        ("stack", Integer),
        ("function", Text),
        ("pass", Text),
        ("time_ns", Integer),
        ("process", Text),
        ("pid", Integer),
        ("thread", Text),
        ("tid", Integer),
        ("cpu", Integer),
    ];
    folder.write("samples", columns, |rows| {
        let mut written = Ok(());
        for &profile in profiles {
            let info = &session.profiles()[profile];
            let (name, unit) = (ByteArray::from(&*info.name), ByteArray::from(&*info.unit.name));
            each(profile, &mut |sample| {
                let thread = sample.thread.map(|thread| &threads[thread.index()]);
                let cells = [
                    (&name).into(),
                    (&unit).into(),
                    info.unit.real(sample.weight as f64).into(),
                    id(sample.stack),
                    names.innermost(sample.stack),
                    sample.pass.map(|pass| names.innermost(pass)).into(),
                    sample.time_ns.into(),
                    thread.and_then(|(_, process, _)| process.as_ref()).into(),
                    thread.and_then(|(thread, ..)| thread.pid).into(),
                    thread.and_then(|(.., name)| name.as_ref()).into(),
                    thread.and_then(|(thread, ..)| thread.tid).into(),
                    sample.cpu.map(i64::from).into(),
                ];
                if written.is_ok() {
                    written = rows.add(cells);
                }
            });
        }
        written
    })
}

fn write_stacks(
    folder: &Folder,
    names: &Names,
    shape: &Shape,
    stacks: &[StackId],
    id: &dyn Fn(StackId) -> Cell,
) -> Result<(), Error> {
    let tables = names.session.tables();
    let name_bytes = |frame| names.session.label(frame).len() + 1;
    check_size(shape.size(tables, stacks.iter().copied(), &name_bytes))?;
    let columns = [
        ("stack", Integer),
        ("frames", Texts),
        ("module", Text),
        ("file", Text),
        ("line", Integer),
    ];
    folder.write("stacks", columns, |rows| {
        stacks.iter().try_for_each(|&stack| {
            let frames = shape.frames(tables, stack).into_iter().flatten();
            let mut frames: Vec<ByteArray> = frames.map(|frame| names.of(frame).clone()).collect();
            frames.reverse();
            let innermost = tables.split(stack).map(|(_, frame)| tables.frame(frame));
            rows.add([
                id(stack),
                Cell::Texts(frames),
                innermost.and_then(|frame| Some(tables.string(frame.module?))).into(),
                innermost.and_then(|frame| Some(tables.string(frame.file?))).into(),
                innermost.and_then(|frame| frame.line.map(i64::from)).into(),
            ])
        })
    })
}
