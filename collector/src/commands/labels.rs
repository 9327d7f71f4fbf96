//! The flag that labels runs.

use perfolio_bundle::{Bundle, Invalid, Label};

/// A label is a name, and shows wherever its run does.
const MOST_BYTES: usize = 1024;

#[derive(clap::Args)]
pub(super) struct Labels {
    /// Name the runs, for `--run` and `trend --by`; may be given several times
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = label)]
    pub(super) labels: Vec<Label>,
}

impl Labels {
    /// Gives each run of a bundle the labels, in place of those with the same keys.
    pub(super) fn apply(&self, bundle: Bundle) -> Result<Bundle, Invalid> {
        if self.labels.is_empty() {
            return Ok(bundle);
        }
        let (tables, mut runs, sources) = bundle.into_parts();
        for run in &mut runs {
            self.labels.iter().for_each(|label| run.info.set_label(label.clone()));
        }
        Bundle::new(tables, runs, sources)
    }
}

fn label(text: &str) -> Result<Label, &'static str> {
    match text.split_once('=') {
        _ if text.len() > MOST_BYTES => Err("a label may have at most 1,024 bytes"),
        None | Some(("", _)) => Err("expected KEY=VALUE, such as commit=4f2a"),
        Some((key, value)) => Ok(Label { key: key.into(), value: value.into() }),
    }
}
