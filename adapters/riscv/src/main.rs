//! Runs a RISC-V program on CKB-VM, and profiles it with `perfolio-zkvm`.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ckb_vm::Bytes;
use clap::Parser;
use perfolio_adapter_cli::{Profiled, about, conclude, stopped_early};
use perfolio_file::Destination;
use perfolio_riscv::{COSTS, Ended, run};
use perfolio_zkvm::Profiler;

/// Run an RV32 or RV64 program and write its cycles, instructions and memory accesses as a Perfolio
/// bundle
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  perfolio-riscv guest.elf && perfolio view riscv.perfolio\n\n\
                  Exit status: 0; 1 if the program failed; 2 for bad input."
)]
struct Args {
    /// The program: a static ELF file, best built with -g
    guest: PathBuf,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE", default_value = "riscv.perfolio")]
    output: PathBuf,
    /// Stop the program after this many cycles, and write what it did until then
    #[arg(long, value_name = "N", default_value_t = 10_000_000_000)]
    max_cycles: u64,
    /// The program's arguments
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

fn main() -> ExitCode {
    let args = Args::parse();
    conclude(profile(&args), &args.output)
}

fn profile(args: &Args) -> Result<Profiled, String> {
    let elf = read(&args.guest).map_err(about(&args.guest))?;
    // These errors name the file themselves.
    let mut profiler =
        Profiler::new(&args.guest, &elf, COSTS).map_err(|error| error.to_string())?;
    // A long run should not end in a bundle that cannot be written.
    let destination = Destination::open(&args.output).map_err(about(&args.output))?;
    destination.check_writable().map_err(about(&args.output))?;

    // The first argument is fixed, so that the counts do not depend on the file's name.
    let mut arguments = vec![Bytes::from("guest")];
    arguments.extend(args.arguments.iter().map(|text| text.as_encoded_bytes().to_vec().into()));
    let ended = run(&elf, &arguments, args.max_cycles, &mut profiler);
    let Ended { cycles, failure } = ended.map_err(about(&args.guest))?;
    if let Some(failure) = &failure {
        profiler.warn(stopped_early(failure));
    }
    profiler.write_bundle(&args.output).map_err(|error| error.to_string())?;
    Ok(Profiled { amount: format!("{cycles} cycles"), failure })
}

fn read(path: &Path) -> std::io::Result<Bytes> {
    let mut bytes = Vec::new();
    perfolio_symbols::open_regular(path)?.read_to_end(&mut bytes)?;
    Ok(bytes.into())
}
