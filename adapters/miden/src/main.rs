//! Assembles a Miden program, runs it and writes its profile.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use miden_assembly::diagnostics::reporting::PrintDiagnostic;
use miden_assembly::{Assembler, DefaultSourceManager, Linkage};
use miden_debug_engine::debug_types::{SourceLanguage, SourceManager, Uri};
use miden_debug_engine::{DebugExecutor, ExecutionConfig, Executor, read_package_from_bytes};
use perfolio_adapter_cli::{Profiled, about, conclude, stopped_early};
use perfolio_instrument::pass;

/// Run a Miden program and write its stacks and op histograms as a Perfolio bundle
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  perfolio-miden primes.masm && perfolio view miden.perfolio\n\n\
                  Exit status: 0; 1 if the program failed; 2 for bad input."
)]
struct Args {
    /// The program's Miden assembly
    program: PathBuf,
    /// The stack and advice inputs, in the TOML format of Miden's debugger
    #[arg(short, long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// A library package (.masp) that the program uses; may be repeated
    #[arg(short, long, value_name = "FILE")]
    link: Vec<PathBuf>,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE", default_value = "miden.perfolio")]
    output: PathBuf,
}

fn main() -> ExitCode {
    let args = Args::parse();
    conclude(profile(&args), &args.output)
}

fn profile(args: &Args) -> Result<Profiled, String> {
    perfolio_instrument::enable();
    let sources = Arc::new(DefaultSourceManager::default());
    let mut executor = assemble(args, sources.clone())?;
    let outcome = {
        let _pass = pass("execute");
        perfolio_miden::run(&mut executor, &*sources)
    };
    let mut snapshot = perfolio_instrument::snapshot();
    let failure = outcome.err().map(|error| {
        snapshot.warn(stopped_early(&error));
        PrintDiagnostic::new_without_color(&error).to_string()
    });
    snapshot.write_bundle(&args.output).map_err(|error| error.to_string())?;
    Ok(Profiled { amount: format!("{} cycles", executor.cycle), failure })
}

fn assemble(args: &Args, sources: Arc<DefaultSourceManager>) -> Result<DebugExecutor, String> {
    let _pass = pass("assemble");
    let read_inputs = |path: &PathBuf| ExecutionConfig::parse_file(path).map_err(about(path));
    let config = args.inputs.as_ref().map(read_inputs).transpose()?;
    let mut executor = Executor::from_config(config.unwrap_or_default());
    let mut assembler = Assembler::new(sources.clone());
    for path in &args.link {
        let bytes = std::fs::read(path).map_err(about(path))?;
        let library = read_package_from_bytes(&bytes, &uri(path)).map_err(about(path))?;
        assembler.link_package(library.clone(), Linkage::Dynamic).map_err(about(path))?;
        executor.with_package(library).map_err(about(path))?;
    }
    let text = std::fs::read_to_string(&args.program).map_err(about(&args.program))?;
    let source = sources.load(SourceLanguage::Masm, uri(&args.program), text);
    let package = assembler.assemble_program("program", source);
    let package =
        package.map_err(PrintDiagnostic::new_without_color).map_err(about(&args.program))?;
    Ok(executor.into_debug(package.into(), sources))
}

fn uri(path: &Path) -> Uri {
    Uri::new(path.to_string_lossy())
}
