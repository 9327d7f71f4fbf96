//! The library is off until enabled, and a global allocator may use it.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

use perfolio_instrument::{self as perfolio, Counter, Op};

static ALLOCATED: Counter = Counter::new("allocated", "bytes");
static FREE: Op = Op::new("free");

struct Counting;

// SAFETY: it only passes calls on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if perfolio::is_enabled() {
            ALLOCATED.add(layout.size() as u64);
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        FREE.count();
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn counts_only_once_enabled() {
    drop(perfolio::pass("too early"));
    assert!(!perfolio::is_enabled());
    perfolio::enable();
    std::thread::spawn(|| drop(std::hint::black_box(vec![1u8; 1 << 24]))).join().unwrap();
    let snapshot = perfolio::snapshot();
    assert!(snapshot.passes().is_empty());
    let megabytes = snapshot.metrics().first().map(|metric| metric.sum >> 20);
    assert_eq!(megabytes, if cfg!(feature = "off") { None } else { Some(16) });
    assert_eq!(snapshot.ops().is_empty(), cfg!(feature = "off"));
}
