//! Files that are not a sound RISC-V program.

use perfolio_riscv::{COSTS, run};
use perfolio_zkvm::Profiler;

use crate::stage::{Guest, Profiled, RV32, RV64C};

fn refusal(guest: &Guest, arguments: &[&str]) -> String {
    let output = guest.command().args(arguments).output().expect("it runs");
    assert_eq!(output.status.code(), Some(2));
    assert!(!guest.bundle().exists());
    String::from_utf8_lossy(&output.stderr).into()
}

fn program(target: &str) -> Vec<u8> {
    let flags = format!("{target} -DCOUNT=3 -flto -fdebug-compilation-dir=.");
    std::fs::read(Guest::link(&flags, &["guests/squares.c", "guests/square.c"]).elf())
        .expect("a file")
}

#[test]
fn a_file_that_cannot_run_is_refused_with_its_name_and_the_cause() {
    let sound = program(RV32);
    let mut for_x86 = sound.clone();
    for_x86[18] = 3;
    let object = std::fs::read(Guest::build(&format!("{RV32} -c guests/square.c")).elf()).unwrap();
    for (bytes, cause) in [
        (&b""[..], "it is not an ELF file"),
        (b"#!/bin/sh\n", "it is not an ELF file"),
        (&sound[..30], "headers are damaged"),
        (&sound[..250], "it is cut short"),
        (&for_x86, "for another processor than RISC-V"),
        (&object, "it has no code to load"),
    ] {
        let guest = Guest::empty();
        std::fs::write(guest.elf(), bytes).unwrap();
        let said = refusal(&guest, &[]);
        assert!(said.starts_with("error: guest.elf: ") && said.contains(cause), "{said}");
    }
    assert!(refusal(&Guest::empty(), &[]).starts_with("error: guest.elf: No such file"));
}

#[test]
fn a_bundle_that_cannot_be_written_is_refused_before_the_guest_runs() {
    let guest = Guest::build(&format!("{RV32} -DCASE=endless_loop guests/flow.S"));
    assert!(refusal(&guest, &["-o", "missing/a.perfolio"]).contains("missing/a.perfolio: "));
}

#[test]
fn a_damaged_file_is_refused_or_profiled_with_the_executors_total() {
    let scratch = Guest::empty();
    let (mut refused, mut profiled) = (0, 0);
    for sound in [program(RV32), program(RV64C)] {
        for at in (0..sound.len()).step_by(23) {
            let mut elf = sound.clone();
            elf[at] ^= 0xff;
            let Ok(mut profiler) = Profiler::new("guest.elf", &elf, COSTS) else {
                refused += 1;
                continue;
            };
            let Ok(ended) = run(&elf.into(), &[], 2000, &mut profiler) else { continue };
            profiler.write_bundle(scratch.bundle()).unwrap();
            let stacks = Profiled::read(&scratch.bundle()).stacks("cycles");
            assert_eq!(stacks.values().sum::<u64>(), ended.cycles, "byte {at}");
            profiled += 1;
        }
    }
    assert!(refused > 0 && profiled > 100, "{refused} and {profiled}");
}
