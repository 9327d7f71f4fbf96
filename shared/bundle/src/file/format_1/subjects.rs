//! The section of pass totals by subject. **Its shape is frozen.**

use serde::{Deserialize, Serialize};

use crate::file::codec::{Codec, Decoder, Encoder, UncheckedBundle};
use crate::file::shape::{List, Shape};
use crate::{Bundle, Error, Run, StrId, SubjectTimes};

pub(super) const SUBJECTS: Codec = Codec { tag: *b"SUBJ", write, read };

#[derive(Serialize, Deserialize)]
struct StoredSubject {
    subject: Option<u32>,
    calls: u64,
    total_ns: u64,
    self_ns: u64,
    /// `None` where it equals `total_ns`, as it mostly does.
    grouped_ns: Option<u64>,
}

/// For each row of one run's pass totals; or empty, if none of them has a subject.
type RunSubjects<'a> = Vec<List<'a, StoredSubject>>;

fn write(bundle: &Bundle, out: Encoder) -> Result<(), Error> {
    let all: Vec<RunSubjects> = bundle.runs().iter().map(subjects_of).collect();
    if all.iter().all(Vec::is_empty) { Ok(()) } else { out.value(&all) }
}

fn subjects_of(run: &Run) -> RunSubjects<'_> {
    if run.passes.iter().all(|pass| pass.subjects.is_empty()) {
        return Vec::new();
    }
    run.passes.iter().map(|pass| List::of(&pass.subjects)).collect()
}

fn read(mut input: Decoder, bundle: &mut UncheckedBundle) -> Result<(), Error> {
    let all: Vec<Vec<Vec<SubjectTimes>>> = (input.value::<Vec<RunSubjects>>()?.into_iter())
        .map(|of_run| of_run.into_iter().map(Shape::into_model).collect())
        .collect();
    if all.len() != bundle.runs.len() {
        return Err(input.damaged("it does not have one entry for each run"));
    }
    for (run, of_run) in bundle.runs.iter_mut().zip(all) {
        if !of_run.is_empty() && of_run.len() != run.passes.len() {
            return Err(input.damaged("it does not have one entry for each row of pass totals"));
        }
        for (pass, subjects) in run.passes.iter_mut().zip(of_run) {
            pass.subjects = subjects;
        }
    }
    Ok(())
}

impl Shape<'_> for StoredSubject {
    type Model = SubjectTimes;

    fn from_model(model: &SubjectTimes) -> Self {
        let SubjectTimes { subject, calls, total_ns, self_ns, grouped_ns } = *model;
        let grouped_ns = (grouped_ns != total_ns).then_some(grouped_ns);
        Self { subject: subject.map(|id| id.0), calls, total_ns, self_ns, grouped_ns }
    }

    fn into_model(self) -> SubjectTimes {
        let Self { subject, calls, total_ns, self_ns, grouped_ns } = self;
        let grouped_ns = grouped_ns.unwrap_or(total_ns);
        SubjectTimes { subject: subject.map(StrId), calls, total_ns, self_ns, grouped_ns }
    }
}
