//! `perfolio site`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::output::{Output, tell};
use crate::site;

/// Write the viewer as a static site, which works from any host and sub-path
#[derive(clap::Args)]
#[command(after_help = "Example:
  perfolio site public && python3 -m http.server --directory public")]
pub(crate) struct Args {
    /// Where to write it; other files there are left alone
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<()> {
    for (name, content) in site::files()? {
        let path = args.directory.join(name);
        let directory = path.parent().unwrap_or(&args.directory);
        fs::create_dir_all(directory)
            .with_context(|| format!("cannot make {}", directory.display()))?;
        Output::create(&path)?.write_bytes(content)?;
    }
    tell(format_args!(
        "Wrote the viewer to {}. Serve it with any web server.",
        args.directory.display()
    ));
    Ok(())
}
