//! `perfolio doctor`.

use anyhow::Result;

/// List what this host lets Perfolio record, and the least change that would allow more
#[derive(clap::Args)]
#[command(after_help = "Examples:
  perfolio doctor                          why are there no kernel frames, or no cycles?
  perfolio doctor --events | grep cache    what can `record -e` take?")]
pub(crate) struct Args {
    /// List the names that `record -e` knows here instead
    #[arg(long)]
    events: bool,
}

#[cfg(target_os = "linux")]
pub(crate) fn run(args: Args) -> Result<()> {
    let lines = if args.events {
        perfolio_recorder::event_names()
    } else {
        table(&perfolio_recorder::diagnose()?)
    };
    crate::output::Output::stdout().write_bytes(lines.join("\n") + "\n")
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn run(_: Args) -> Result<()> {
    crate::output::Output::stdout()
        .write_bytes("Recording needs Linux. Every other command works here.\n")
}

#[cfg(target_os = "linux")]
fn table(findings: &[perfolio_recorder::Finding]) -> Vec<String> {
    let width = findings.iter().map(|finding| finding.ability.len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for finding in findings {
        let verdict = if finding.works { "yes" } else { "no" };
        lines.push(format!("{:width$}  {verdict:3}  {}", finding.ability, finding.detail));
        if let Some(remedy) = &finding.remedy {
            let aim = if finding.works { "to do better" } else { "to allow it" };
            lines.push(format!("{:width$}       {aim}: {remedy}", ""));
        }
    }
    if findings.iter().any(|finding| finding.remedy.is_some()) {
        lines.push("\nPerfolio changes no setting itself.".into());
    }
    lines
}
