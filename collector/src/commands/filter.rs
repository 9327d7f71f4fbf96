//! The flags that pick a part of a bundle.

use anyhow::Result;
use perfolio_analysis::{Selection, Session, UnknownName};

#[derive(clap::Args)]
pub(crate) struct Filter {
    /// Restrict the profiles to one phase, such as 'START -> parse'
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// Restrict the profiles to one pass and the passes inside it
    #[arg(long, value_name = "NAME")]
    pass: Option<String>,
    /// Restrict the profiles to the calls on one subject, such as a header or 'std::vector<…>'
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// Restrict the profiles to the processes with this name, or the one with this id
    #[arg(long, value_name = "NAME")]
    process: Option<String>,
    /// Take one run by its name, or all with a label: KEY=VALUE, or the value alone
    #[arg(long, value_name = "LABEL")]
    run: Option<String>,
    /// Take this profile alone
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

impl Filter {
    /// The selection and the named profile. A name that the bundle lacks is an error.
    pub(crate) fn resolve(self, session: &Session) -> Result<(Selection, Option<usize>)> {
        let mut selection = Selection {
            run: self.run,
            phase: self.phase,
            pass: self.pass.into_iter().collect(),
            process: self.process,
            ..Selection::default()
        };
        session.check(&selection)?;
        if let Some(name) = self.subject {
            selection.subject = Some(session.subject_named(&name, &selection)?);
        }
        if let Some(name) = &self.profile {
            UnknownName::check(
                "profile",
                name,
                session.profiles().iter().map(|profile| profile.name.clone()).collect(),
            )?;
        }
        Ok((selection, self.profile.and_then(|name| session.profile_named(&name))))
    }
}
