//! What a guest can ask for with `ecall`: the number is in `a7`, and the arguments are in `a0` to `a2`.

use std::io::{self, Read, Write};

use ckb_vm::registers::{A0, A1, A2, A7};
use ckb_vm::{CoreMachine, Error, Memory, Register};

use crate::memory::fault;

// These have Linux's numbers.
const READ: u64 = 63;
const WRITE: u64 = 64;
const EXIT: u64 = 93;
const EXIT_GROUP: u64 = 94;
/// SHA-256's compression function, on the eight words at `a0` and the 64 bytes at `a1`.
const SHA256: u64 = 256;

/// A longer `read` or `write` does only this much, and says so in its result.
const MOST_BYTES: u64 = 1 << 20;
const BAD_DESCRIPTOR: i64 = -9;

/// What a system call did.
pub(crate) enum Served {
    Exit(i32),
    /// The work of the host, with its costs on top of those of the `ecall`.
    Work {
        name: &'static str,
        cycles: u64,
        accesses: u64,
    },
}

pub(crate) fn serve<M: CoreMachine>(machine: &mut M) -> Result<Served, Error> {
    let [number, a0, a1, a2] = [A7, A0, A1, A2].map(|at| machine.registers()[at].to_u64());
    let (memory, length) = (machine.memory_mut(), a2.min(MOST_BYTES));
    let (name, result) = match number {
        EXIT | EXIT_GROUP => return Ok(Served::Exit(a0 as i32)),
        SHA256 => return sha256(memory, a0, a1),
        READ => ("read", read(memory, a0, a1, length)?),
        WRITE => ("write", write(memory, a0, a1, length)?),
        _ => return Err(fault(format!("it made the unknown system call {number}"))),
    };
    machine.set_register(A0, M::REG::from_i64(result));
    // Moving four bytes costs a cycle.
    let words = u64::try_from(result).unwrap_or(0).div_ceil(4);
    Ok(Served::Work { name, cycles: words, accesses: words })
}

/// It waits for all the bytes, so that the counts do not depend on how fast a pipe is filled.
fn read(memory: &mut impl Memory, file: u64, address: u64, length: u64) -> Result<i64, Error> {
    if file != 0 {
        return Ok(BAD_DESCRIPTOR);
    }
    let mut bytes = Vec::new();
    io::stdin().take(length).read_to_end(&mut bytes)?;
    memory.store_bytes(address, &bytes)?;
    Ok(bytes.len() as i64)
}

fn write(memory: &mut impl Memory, file: u64, address: u64, length: u64) -> Result<i64, Error> {
    let bytes = memory.load_bytes(address, length)?;
    match file {
        1 => io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())?,
        2 => io::stderr().write_all(&bytes)?,
        _ => return Ok(BAD_DESCRIPTOR),
    }
    Ok(bytes.len() as i64)
}

/// It costs a cycle for each round, and an access for each word that it reads or writes.
fn sha256(memory: &mut impl Memory, state_at: u64, block_at: u64) -> Result<Served, Error> {
    let bytes = memory.load_bytes(state_at, 32)?;
    let mut state = std::array::from_fn(|word| u32::from_le_bytes(bytes.as_chunks().0[word]));
    let mut block = [0; 64];
    block.copy_from_slice(&memory.load_bytes(block_at, 64)?);
    sha2::compress256(&mut state, &[block.into()]);
    memory.store_bytes(state_at, state.map(u32::to_le_bytes).as_flattened())?;
    Ok(Served::Work { name: "sha256", cycles: 64, accesses: 8 + 16 + 8 })
}
