//! A function whose name must be demangled.

mod vm {
    #[inline(never)]
    pub fn run() {
        for turn in 0..200_000_000u64 {
            std::hint::black_box(turn);
        }
    }
}

fn main() {
    vm::run();
    // Keeps the call from becoming a jump.
    std::hint::black_box(());
}
