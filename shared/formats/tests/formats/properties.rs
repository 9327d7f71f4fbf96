//! Seeded damage to each reader's files: whatever comes is refused by name or read whole.

#[path = "../support/readers.rs"]
mod readers;

use fastrand::Rng;
use readers::READERS;

const ROUNDS: u64 = 150;
const SPLICES: [&[u8]; 16] = [
    b"\n",
    b"\r",
    b"\t",
    b"\"",
    b";",
    b",",
    b"-",
    b"0",
    b"\0",
    b"\xff",
    b"[",
    b"{",
    "é".as_bytes(),
    b"1e19",
    b"18446744073709551615",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
];

fn damage(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..=bytes.len());
    let end = bytes.len().min(at + rng.usize(1..40));
    let (range, insert) = match rng.u8(..8) {
        0 => (at..bytes.len(), Vec::new()),
        1 => (at..end, Vec::new()),
        2 => (at..at, bytes[at..end].to_vec()),
        3 | 4 => (at..end.min(at + 1), vec![rng.u8(..)]),
        5 => (at..at, SPLICES[rng.usize(..SPLICES.len())].to_vec()),
        // A number that stays a number gets past the syntax, to the arithmetic.
        _ => {
            let digit =
                bytes[at..].iter().position(u8::is_ascii_digit).map_or(at, |found| at + found);
            let number = (rng.u64(..) >> rng.u32(..64)).to_string();
            (digit..bytes.len().min(digit + 1), number.into_bytes())
        }
    };
    bytes.splice(range, insert);
}

#[test]
fn every_reader_survives_damage() {
    let fixtures = crate::support::fixtures();
    for &(reader, origin, files) in READERS {
        let seeds: Vec<_> =
            files.iter().map(|file| readers::seed(reader, &fixtures.join(file))).collect();
        for seed in &seeds {
            let found = readers::exercise(&readers::file(reader, seed)).unwrap();
            assert!(
                found == origin || reader == "bundle",
                "a seed of {reader} was read as {found}"
            );
        }
        for round in 0..ROUNDS {
            let mut rng = Rng::with_seed(round);
            let mut bytes = seeds[rng.usize(..seeds.len())].clone();
            (0..rng.u8(1..4)).for_each(|_| damage(&mut bytes, &mut rng));
            let outcome =
                std::panic::catch_unwind(|| readers::exercise(&readers::file(reader, &bytes)));
            assert!(outcome.is_ok(), "{reader} failed in round {round}");
        }
    }
}
