//! The flags that pick a part of a bundle and reshape it, which `report` and `export` share.

use anyhow::Result;
use clap::ValueEnum;
use perfolio_analysis::view::{Pattern, PatternError};
use perfolio_analysis::{Order, Query, Selection, Session, Transform};

#[derive(clap::Args)]
#[command(next_help_heading = "Select (a part of a name will do)")]
pub(crate) struct QueryFlags {
    /// Take this profile alone; a pprof or speedscope file has them all, and opens on this one
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Take one run by its name, or all with a label: KEY=VALUE, or the value alone
    #[arg(long, value_name = "LABEL")]
    run: Option<String>,
    /// Take one phase, such as 'START -> parse'
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// Take one pass and the passes inside it
    #[arg(long, value_name = "NAME")]
    pass: Option<String>,
    /// Take the calls on one subject, such as a header or 'std::vector<…>'
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// Take the processes with this name or id; 'rustc*' is all whose names start so
    #[arg(long, value_name = "NAME")]
    process: Option<String>,
    /// Take the threads with this name or id; * works here too
    #[arg(long, value_name = "NAME")]
    thread: Option<String>,
    /// Change every stack: focus, merge, drop or collapse a function, or hide a library
    #[arg(long, value_name = "KIND:NAME", value_parser = transform, help_heading = RESHAPE)]
    transform: Vec<Transform>,
    /// Keep the rows of a report, or the stacks of an export, in which a name matches in any case
    #[arg(long, value_name = "REGEX", value_parser = pattern, help_heading = RESHAPE)]
    filter: Option<Pattern>,
    /// Put first what has the most of this weight
    #[arg(long, value_enum, help_heading = RESHAPE)]
    sort: Option<Sort>,
}

const RESHAPE: &str = "Reshape";

#[derive(Clone, Copy, ValueEnum)]
enum Sort {
    #[value(name = "self")]
    Own,
    Total,
}

fn transform(text: &str) -> Result<Transform, &'static str> {
    let (kind, name) = text.split_once(':').unwrap_or_default();
    Transform::parse(&format!("{}:{}", kind.trim().to_lowercase(), name.trim())).ok_or(
        "expected focus, merge, drop, collapse or hide, then a colon and a name, as in focus:main",
    )
}

fn pattern(text: &str) -> Result<Pattern, PatternError> {
    Pattern::new(text, true)
}

impl QueryFlags {
    /// A name that fits nothing in the bundle, or more than one thing, is an error.
    pub(crate) fn resolve(&self, session: &Session) -> Result<Query> {
        let selection = session.resolve(&Selection {
            run: self.run.clone(),
            phase: self.phase.clone(),
            pass: self.pass.iter().cloned().collect(),
            subject: self.subject.clone(),
            process: self.process.clone(),
            thread: self.thread.clone(),
            ..Selection::default()
        })?;
        let transforms = self.transform.iter().map(|typed| session.resolve_transform(typed));
        Ok(Query {
            selection,
            profile: self.profile.as_ref().map(|name| session.find_profile(name)).transpose()?,
            transforms: transforms.collect::<Result<_, _>>()?,
            filter: self.filter.clone(),
            order: self.sort.map(|sort| match sort {
                Sort::Own => Order::Own,
                Sort::Total => Order::Total,
            }),
        })
    }
}
