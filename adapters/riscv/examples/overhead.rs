//! For `bench/riscv.py`: runs a guest for some cycles, with the profiler or without it.
//!
//! usage: overhead GUEST CYCLES [BUNDLE]

use std::error::Error;

use ckb_vm::Bytes;
use perfolio_riscv::{COSTS, Observer, run};
use perfolio_zkvm::Profiler;

struct Nothing;

impl Observer for Nothing {
    fn step(&mut self, _pc: u64, _costs: [u64; 3]) {}
    fn precompile(&mut self, _name: &str, _costs: [u64; 3]) {}
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [guest, cycles, bundle @ ..] = &arguments[..] else {
        return Err("usage: overhead GUEST CYCLES [BUNDLE]".into());
    };
    let (elf, cycles) = (Bytes::from(std::fs::read(guest)?), cycles.parse()?);
    let ended = match bundle.first() {
        None => run(&elf, &[], cycles, &mut Nothing)?,
        Some(bundle) => {
            let mut profiler = Profiler::new(guest, &elf, COSTS)?;
            let ended = run(&elf, &[], cycles, &mut profiler)?;
            profiler.write_bundle(bundle)?;
            ended
        }
    };
    println!("{}", ended.cycles);
    Ok(())
}
