//! Three passes and thirty ops, as in instrumented.c.

use perfolio_instrument::{Op, pass};

static ADD: Op = Op::new("add");

fn main() {
    for _ in 0..3 {
        let _pass = pass("compile");
        (0..10).for_each(|_| ADD.count());
    }
}
