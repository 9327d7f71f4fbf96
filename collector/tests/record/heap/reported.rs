//! Blocks that a program reports itself.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;

use perfolio_instrument::heap::{self, Sampled};
use perfolio_instrument::{self as perfolio, guest};

use super::{Report, named};
use crate::harness::as_each_user;
use crate::instruments::bring_program;

/// It wraps `malloc`, which must not count the block again.
#[inline(never)]
#[allow(unsafe_code)]
fn through_wrapper() {
    let (allocator, layout) = (Sampled::new(System), Layout::new::<[u8; 3000]>());
    // SAFETY: the layout is not empty, and is the one that the first block was allocated with.
    black_box(unsafe { allocator.realloc(black_box(allocator.alloc(layout)), layout, 5000) });
}

#[inline(never)]
fn in_arena() {
    let arena = heap::uncounted(|| black_box(vec![0u8; 1 << 20])).leak().as_ptr().addr();
    let (young, old) = (arena, arena + (1 << 19));
    (0..1000).for_each(|number| heap::allocated(young + 100 * number, 100));
    heap::freed(young);
    (1..=10).for_each(|number| heap::moved(young + 100 * number, old + 100 * number));
    heap::freed_range(young, 1 << 19);
    heap::freed(old + 100);
}

#[test]
#[ignore = "the program that the test beside it records"]
fn program() {
    // The instruments' own first allocations come before the pass and the guest.
    drop(perfolio::pass("collect"));
    guest::push("script");
    guest::push("build");
    let _pass = perfolio::pass("collect");
    in_arena();
    guest::pop();
    through_wrapper();
}

#[test]
fn reported_blocks_count_once_and_have_their_pass_and_guest_stack() {
    as_each_user(|stage| {
        bring_program(stage);
        let heap =
            Report::record(stage, "--heap=1 ./tests --ignored --exact heap::reported::program");
        let figures = |function| ["allocated", "heap-end"].map(|of| heap.under(of, function));
        assert_eq!(figures("record::heap::reported::through_wrapper"), [8000, 5000]);
        assert_eq!(figures("record::heap::reported::in_arena"), [100_000, 900]);
        assert_eq!(figures("build"), [100_000, 900]);
        assert!(figures("script")[0] >= 108_000);
        let pass = named(&heap.0["passes"], "collect").unwrap();
        let [allocated, growth] =
            ["allocated_bytes", "growth_bytes"].map(|key| pass[key].as_u64().unwrap());
        assert!((108_000..112_000).contains(&allocated) && allocated - growth >= 102_100, "{pass}");
    });
}
