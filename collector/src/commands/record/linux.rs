//! From the arguments to a recording, with its progress on the terminal.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use perfolio_bundle::Bundle;
use perfolio_recorder::{Download, Observer, Options, Progress, Target};

use super::Args;
use crate::commands::view;
use crate::downloads::Downloads;
use crate::live::LiveView;
use crate::output::tell;
use crate::progress::CLEAR_LINE;
use crate::saving::Destination;
use crate::summary;

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let (destination, options) = (Destination::create(&args.output)?, options(&args));
    let live = args.live.then(LiveView::open).transpose()?;
    let watcher = Watcher {
        live: live.as_ref(),
        destination: &destination,
        options: &options,
        has_status: AtomicBool::new(false),
        downloads: Downloads::default(),
    };
    let recorded = perfolio_recorder::record(&options, &watcher);
    watcher.status(None);
    let recording = match recorded {
        Ok(recording) => recording,
        Err(error) => {
            tell(format_args!("perfolio: {error}"));
            return Ok(error.status().into());
        }
    };
    destination.save(recording.bundle())?;
    let (status, bundle) = (recording.status(), recording.into_bundle());
    let to_show = (args.open || args.live).then(|| bundle.clone());
    summary::tell_recorded(bundle, &args.output);
    match (to_show, live) {
        (Some(bundle), Some(live)) => live.finish(bundle)?,
        (Some(bundle), None) => view::show(&bundle)?,
        (None, _) => {}
    }
    Ok(status.into())
}

fn options(args: &Args) -> Options {
    let mut options = args.recording.options(match args.pid {
        Some(pid) => Target::Process(pid),
        None if args.all => Target::System,
        None => Target::Command(args.command.clone()),
    });
    options.phase_tokens.clone_from(&args.phase_tokens);
    (options.repeat, options.duration) = (args.repeat, args.duration);
    options
}

struct Watcher<'a> {
    live: Option<&'a LiveView>,
    destination: &'a Destination,
    options: &'a Options,
    has_status: AtomicBool,
    downloads: Downloads,
}

impl Watcher<'_> {
    /// Replaces the terminal's last line, or clears it.
    fn status(&self, text: Option<&str>) {
        self.downloads.clear();
        let had_status = self.has_status.swap(text.is_some(), Ordering::Relaxed);
        if (had_status || text.is_some()) && io::stderr().is_terminal() {
            let _ = write!(io::stderr(), "{CLEAR_LINE}{}", text.unwrap_or_default());
        }
    }
}

impl Observer for Watcher<'_> {
    fn checkpoint(&self, bundle: &Bundle) {
        self.destination.checkpoint(bundle);
    }

    fn wants_updates(&self) -> bool {
        self.live.is_some()
    }

    fn update(&self, bundle: Bundle) {
        if let Some(live) = self.live {
            live.show(bundle);
        }
    }

    fn download(&self, download: &Download) {
        self.downloads.show(download);
    }

    fn progress(&self, progress: Progress) {
        if let (Progress::Starting { .. }, Some(live)) = (progress, self.live) {
            live.start();
        }
        // While a command runs, the terminal is its own.
        let is_command = matches!(self.options.target, Target::Command(_));
        match (progress, self.options.repeat) {
            (Progress::Starting { run }, Some(runs)) if io::stderr().is_terminal() => {
                self.status(None);
                tell(format_args!("Run {} of {runs}", run + 1));
            }
            (Progress::Recording { elapsed, samples }, _) if !is_command => {
                let seconds = elapsed.as_secs();
                self.status(Some(&format!(
                    "Recording: {seconds} s, {samples} samples. Ctrl-C stops."
                )));
            }
            (Progress::Finishing, _) => self.status(Some("Reading symbols...")),
            _ => {}
        }
    }
}
