//! Running a guest on CKB-VM, one instruction at a time.

use ckb_vm::cost_model::estimate_cycles;
use ckb_vm::decoder::{Decoder, build_decoder};
use ckb_vm::instructions::{execute, extract_opcode, instruction_length, insts};
use ckb_vm::machine::VERSION2;
use ckb_vm::{
    Bytes, CoreMachine, DefaultCoreMachine, DefaultMachine, DefaultMachineBuilder, Error, ISA_A,
    ISA_B, ISA_IMC, Register, SupportMachine,
};
use perfolio_zkvm::Profiler;

use crate::memory::{ADDRESSES, PagedMemory, fault};
use crate::system_calls::{Served, serve};

/// The costs of a step. The cycles are those of CKB-VM's own model.
pub const COSTS: [&str; 3] = ["cycles", "instructions", "memory accesses"];

const EXTENSIONS: u8 = ISA_IMC | ISA_A | ISA_B;
/// The stack begins here, unless the guest sets up one of its own.
const STACK_TOP: u64 = ADDRESSES - 0x1_0000;
const ARGUMENT_BYTES: u64 = 8 << 20;
/// The byte of an ELF file that says how wide its addresses are, and its value for 64 bits.
const CLASS: (usize, u8) = (4, 2);

type Machine<R> = DefaultMachine<DefaultCoreMachine<R, PagedMemory<R>>>;

/// How an execution ended.
pub struct Ended {
    /// The executor's own count.
    pub cycles: u64,
    /// Why the guest did not exit with status 0.
    pub failure: Option<String>,
}

/// What is told of each step. The benchmark also runs a guest with one that does nothing.
pub trait Observer {
    /// See [`Profiler::step`].
    fn step(&mut self, pc: u64, costs: [u64; 3]);
    /// See [`Profiler::precompile`].
    fn precompile(&mut self, name: &str, costs: [u64; 3]);
}

impl Observer for Profiler<3> {
    #[inline]
    fn step(&mut self, pc: u64, costs: [u64; 3]) {
        Profiler::step(self, pc, costs);
    }

    fn precompile(&mut self, name: &str, costs: [u64; 3]) {
        Profiler::precompile(self, name, costs);
    }
}

/// Runs a guest until it exits, fails or has used `max_cycles`. An error says why it cannot start.
pub fn run(
    elf: &Bytes,
    arguments: &[Bytes],
    max_cycles: u64,
    observer: &mut impl Observer,
) -> Result<Ended, String> {
    let ended = if elf.get(CLASS.0) == Some(&CLASS.1) {
        load::<u64>(elf, arguments, max_cycles).map(|machine| run_to_end(machine, observer))
    } else {
        load::<u32>(elf, arguments, max_cycles).map(|machine| run_to_end(machine, observer))
    };
    ended.map_err(|error| format!("it cannot be loaded: {}", describe(error)))
}

fn load<R: Register>(elf: &Bytes, arguments: &[Bytes], cycles: u64) -> Result<Machine<R>, Error> {
    let core = DefaultCoreMachine::new(EXTENSIONS, VERSION2, cycles);
    let mut machine = DefaultMachineBuilder::new(core).build();
    machine.load_elf(elf, true)?;
    let arguments = arguments.iter().cloned().map(Ok);
    machine.initialize_stack(arguments, STACK_TOP - ARGUMENT_BYTES, ARGUMENT_BYTES)?;
    Ok(machine)
}

fn run_to_end<R: Register>(mut machine: Machine<R>, observer: &mut impl Observer) -> Ended {
    let mut decoder = build_decoder::<R>(EXTENSIONS, VERSION2);
    let failure = loop {
        let pc = machine.pc().to_u64();
        match step(&mut machine, &mut decoder, observer) {
            Ok(None) => {}
            Ok(Some(0)) => break None,
            Ok(Some(status)) => break Some(format!("it exited with status {status}")),
            Err(error) => break Some(format!("at {pc:#x}, {}", describe(error))),
        }
    };
    Ended { cycles: machine.cycles(), failure }
}

/// Runs one instruction, and gives the exit status if it was the last. An instruction that fails has
/// been paid for, so it is observed too.
#[inline]
fn step<R: Register>(
    machine: &mut Machine<R>,
    decoder: &mut Decoder,
    observer: &mut impl Observer,
) -> Result<Option<i32>, Error> {
    let pc = machine.pc().to_u64();
    let instruction = decoder.decode(machine.memory_mut(), pc)?;
    let cycles = estimate_cycles(instruction);
    machine.add_cycles(cycles)?;
    let opcode = extract_opcode(instruction);
    if opcode == insts::OP_ECALL || opcode == insts::OP_EBREAK {
        observer.step(pc, [cycles, 1, 0]);
        if opcode == insts::OP_EBREAK {
            return Err(fault("it stopped at an ebreak".into()));
        }
        machine.update_pc(R::from_u64(pc + u64::from(instruction_length(instruction))));
        machine.commit_pc();
        return system_call(machine, observer);
    }
    let before = machine.memory().accesses;
    let outcome = execute(instruction, machine);
    observer.step(pc, [cycles, 1, machine.memory().accesses - before]);
    outcome.map(|()| None)
}

#[cold]
fn system_call<R: Register>(
    machine: &mut Machine<R>,
    observer: &mut impl Observer,
) -> Result<Option<i32>, Error> {
    match serve(machine)? {
        Served::Exit(status) => Ok(Some(status)),
        Served::Work { name, cycles, accesses } => {
            machine.add_cycles(cycles)?;
            observer.precompile(name, [cycles, 0, accesses]);
            Ok(None)
        }
    }
}

fn describe(error: Error) -> String {
    match error {
        Error::External(cause) => cause,
        Error::CyclesExceeded => "it reached the limit that --max-cycles sets".into(),
        Error::InvalidInstruction { instruction, .. } => {
            format!("{instruction:#010x} is not an instruction of I, M, A, C or B")
        }
        Error::MemOutOfBound => "it jumped past the end of memory".into(),
        other => other.to_string(),
    }
}
