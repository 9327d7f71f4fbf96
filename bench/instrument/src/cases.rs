//! The operations that are timed.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::hint::black_box;
use std::path::Path;

use perfolio_c as _;
use perfolio_instrument::Op;

pub trait Case {
    /// Does the operation this often.
    fn run(&mut self, count: usize);
    /// Untimed work after each batch.
    fn tidy(&mut self) {}
}

impl<F: FnMut(usize)> Case for F {
    fn run(&mut self, count: usize) {
        self(count);
    }
}

unsafe extern "C" {
    safe fn calls_through_perfolio(count: usize);
    safe fn calls_through_a_map_like_wyverns(count: usize);
    safe fn calls_through_the_least_map(count: usize);
}

const OP_NAMES: [&str; 8] = ["add", "mul", "push", "drop", "mload", "mstore", "u32div", "hperm"];

pub fn pass(count: usize) {
    for _ in 0..count {
        let _pass = perfolio_instrument::pass("Register allocation");
    }
}

pub fn pass_on(count: usize) {
    for _ in 0..count {
        let _pass = perfolio_instrument::pass_on("Register allocation", black_box("some_function"));
    }
}

/// With the name interned ahead, as rustc does.
pub fn measureme(directory: &Path) -> Result<impl Case + use<>, String> {
    let profiler = measureme::Profiler::new(directory.join("events")).map_err(|e| e.to_string())?;
    let kind = profiler.alloc_string("pass");
    let name = measureme::EventId::from_label(profiler.alloc_string("Register allocation"));
    Ok(move |count| {
        for _ in 0..count {
            let _pass = profiler.start_recording_interval_event(kind, name, 0);
        }
    })
}

pub fn puffin() -> impl Case {
    struct Puffin;
    impl Case for Puffin {
        fn run(&mut self, count: usize) {
            // Inside another scope, puffin does not hand over its stream after each one.
            puffin::profile_scope!("batch");
            for _ in 0..count {
                puffin::profile_scope!("Register allocation");
            }
        }

        fn tidy(&mut self) {
            puffin::GlobalProfiler::lock().new_frame();
        }
    }
    puffin::set_scopes_on(true);
    Puffin
}

pub fn op(count: usize) {
    let ops = black_box(OP_NAMES.map(Op::new));
    (0..count).for_each(|step| ops[step % ops.len()].count());
}

pub fn hash_map<Hasher: BuildHasher + Default>() -> impl Case {
    let mut counts: HashMap<String, u64, Hasher> =
        OP_NAMES.iter().map(|name| (name.to_string(), 0)).collect();
    move |count| {
        let names = black_box(OP_NAMES);
        for step in 0..count {
            if let Some(count) = counts.get_mut(names[step % names.len()]) {
                *count += 1;
            }
        }
    }
}

pub fn call(count: usize) {
    calls_through_perfolio(count);
}

pub fn wyvern_map(count: usize) {
    calls_through_a_map_like_wyverns(count);
}

pub fn least_map(count: usize) {
    calls_through_the_least_map(count);
}
