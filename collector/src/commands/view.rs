//! `perfolio view`.

use std::path::PathBuf;

use anyhow::Result;
use perfolio_bundle::{Bundle, Effort};

use crate::output::{Output, tell};
use crate::server::Server;
use crate::{browser, input, site};

/// Open files in the browser: one to explore it, two to compare them, more to merge them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  perfolio view run.perfolio
  perfolio view before.perfolio after.perfolio
  perfolio view build/*.json

On a remote host:
  perfolio view run.perfolio --no-open --port 7777
  ssh -L 7777:127.0.0.1:7777 HOST    at your desk")]
pub(crate) struct Args {
    /// Bundles or importable files; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Merge two files instead of comparing them
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    serving: Serving,
}

#[derive(clap::Args, Default)]
struct Serving {
    /// The loopback port to listen on [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the address without starting a browser
    #[arg(long)]
    no_open: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let bundles = match args.files.len() {
        2 if !args.merge => sides(&args.files)?,
        _ => vec![input::load(&args.files)?],
    };
    args.serving.serve(&bundles)
}

/// Two files to compare, unless one means nothing without the other, as a gates report does.
fn sides(files: &[PathBuf]) -> Result<Vec<Bundle>> {
    let apart: Result<Vec<Bundle>> = files.chunks(1).map(input::load).collect();
    apart.or_else(|error| match files.iter().all(|file| file.is_file()) {
        true => input::load(files).map(|joined| vec![joined]).map_err(|_| error),
        false => Err(error),
    })
}

/// Opens a bundle in the browser and serves it until the process is interrupted.
pub(crate) fn show(bundle: &Bundle) -> Result<()> {
    Serving::default().serve(std::slice::from_ref(bundle))
}

impl Serving {
    fn serve(&self, bundles: &[Bundle]) -> Result<()> {
        let mut files = site::files()?;
        let mut fragment = Vec::new();
        for ((index, bundle), key) in bundles.iter().enumerate().zip(["url", "compare"]) {
            files.insert(format!("{index}.perfolio"), bundle.to_bytes(Effort::Quick)?.into());
            fragment.push(format!("{key}={index}.perfolio"));
        }
        let server = Server::bind(self.port.unwrap_or(0))?;
        let address = format!("{}#{}", server.address(), fragment.join("&"));
        Output::stdout().write_bytes(format!("{address}\n"))?;
        let opened = !self.no_open && browser::open(&address);
        tell(if opened {
            "Opening the browser. Ctrl-C stops the server."
        } else {
            "Open this address in a browser. Ctrl-C stops the server."
        });
        server.serve(move |path| files.get(path).cloned())
    }
}
