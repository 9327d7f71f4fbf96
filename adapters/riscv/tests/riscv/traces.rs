//! What only another executor would tell the library: traps, and code that is not in the file.

use perfolio_zkvm::{Error, Profiler};

use crate::stage::{Guest, Profiled, RV32, expected};

fn guest() -> (Guest, Vec<u8>) {
    let guest = Guest::build(&format!("{RV32} -g0 -Wl,-Ttext=0x1000 guests/traps.S"));
    let elf = std::fs::read(guest.elf()).expect("a file");
    (guest, elf)
}

fn profile(trace: impl IntoIterator<Item = u64>) -> Profiled {
    let (guest, elf) = guest();
    let mut profiler = Profiler::new("guest.elf", &elf, ["steps"]).expect("a guest");
    trace.into_iter().for_each(|pc| profiler.step(pc, [1]));
    profiler.write_bundle(guest.bundle()).expect("a bundle");
    Profiled::read(&guest.bundle())
}

const HANDLER: [u64; 4] = [0x1024, 0x101c, 0x1020, 0x1028];
const OUTSIDE: &str = "[code outside the ELF file]";

#[test]
fn a_trap_runs_under_the_instruction_that_it_interrupted() {
    let trace = [&[0x1000, 0x1008, 0x100c][..], &HANDLER, &[0x1010, 0x101c, 0x1020]].concat();
    let stacks = expected(&[
        ("_start", 1),
        ("_start;work", 3),
        ("_start;work;handler", 2),
        ("_start;work;handler;leaf", 2),
        ("_start;work;leaf", 2),
    ]);
    assert_eq!(profile(trace).stacks("steps"), stacks);
}

#[test]
fn an_interrupt_after_any_instruction_leaves_the_stack_as_it_was() {
    let calm = [0x1000, 0x1008, 0x100c, 0x1010, 0x101c, 0x1020, 0x1014, 0x101c, 0x1020, 0x1018];
    let calm = [&calm[..], &[0x1004]].concat();
    let without = profile(calm.clone()).stacks("steps");
    for at in 1..calm.len() {
        let mut stacks = profile([&calm[..at], &HANDLER, &calm[at..]].concat()).stacks("steps");
        stacks.retain(|stack, _| !stack.contains("handler"));
        assert_eq!(stacks, without, "before {:#x}", calm[at]);
    }
}

#[test]
fn code_outside_the_file_is_one_frame_that_can_call_back() {
    let before = [0x1000, 0x1008, 0x100c, 0x1010, 0x101c, 0x1020, 0x1014];
    let outside = (0..1000).map(|step| 0x9000_0000 + 4 * step).chain([0, u64::MAX]);
    let after = [0x101c, 0x1020, 0x9000_0000, 0x1018, 0x1004];
    let profiled = profile(before.into_iter().chain(outside).chain(after));
    let stacks = expected(&[
        ("_start", 2),
        ("_start;work", 5),
        ("_start;work;leaf", 2),
        (&format!("_start;work;{OUTSIDE}"), 1003),
        (&format!("_start;work;{OUTSIDE};leaf"), 2),
    ]);
    assert_eq!(profiled.stacks("steps"), stacks);
    assert!(profiled.notes().contains("1003 of 1014 steps were spent at addresses"));
}

#[test]
fn a_kernel_outside_the_file_comes_back_to_its_caller() {
    let profiled = profile([0x1000, 0x1008, 0x100c, 0xc000_0000, 0xc000_0004, 0x1010]);
    let kernel = format!("_start;work;{OUTSIDE}");
    let stacks = expected(&[("_start", 1), ("_start;work", 3), (&kernel, 2)]);
    assert_eq!(profiled.stacks("steps"), stacks);
}

#[test]
fn program_counters_in_any_order_keep_their_total() {
    let mut state = 1_u64;
    let trace = std::iter::repeat_with(|| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        0xffc + (state >> 33) % 52
    });
    let profiled = profile(trace.take(20_000));
    let samples = profiled.profile("steps").samples.iter();
    assert_eq!(samples.map(|sample| sample.weight).sum::<u64>(), 20_000);
}

#[test]
fn profiling_goes_on_after_a_bundle_is_written_and_on_another_thread() {
    let (guest, elf) = guest();
    let mut profiler = Profiler::new("guest.elf", &elf, ["cycles", "rows"]).unwrap();
    profiler.precompile("load image", [5, 0]);
    profiler.step(0x1000, [1, 10]);
    profiler.write_bundle(guest.bundle()).unwrap();
    let path = guest.bundle();
    let rest = std::thread::spawn(move || {
        profiler.step(0x1008, [1, 20]);
        profiler.precompile("keccak", [24, 700]);
        profiler.precompile("keccak", [24, 700]);
        profiler.warn("out of gas");
        profiler.write_bundle(path)
    });
    rest.join().unwrap().unwrap();
    let profiled = Profiled::read(&guest.bundle());
    let rows = expected(&[("_start", 10), ("_start;work", 20), ("_start;work;keccak", 1400)]);
    assert_eq!(profiled.stacks("rows"), rows);
    assert_eq!(profiled.stacks("cycles")["load image"], 5);
    assert_eq!(profiled.ops("work"), [("addi", 1), ("keccak", 48)].into());
    assert!(profiled.notes().contains("out of gas"));
    assert!(!profiled.notes().contains("has no code"));
}

#[test]
fn costs_need_distinct_names_and_sums_that_fit() {
    let (guest, elf) = guest();
    assert!(matches!(Profiler::new("a", &elf, []), Err(Error::CostNames)));
    assert!(matches!(Profiler::new("a", &elf, [""]), Err(Error::CostNames)));
    assert!(matches!(Profiler::new("a", &elf, ["gas", "gas"]), Err(Error::CostNames)));
    let mut profiler = Profiler::new("a", &elf, ["gas"]).unwrap();
    profiler.step(0x1000, [u64::MAX - 1]);
    profiler.step(0x1008, [2]);
    let error = profiler.write_bundle(guest.bundle()).unwrap_err().to_string();
    assert!(error.ends_with("riscv.perfolio: the sum of `gas` does not fit in 64 bits"), "{error}");
    assert!(!guest.bundle().exists());
}
