//! Guests in C, built at `-O2`.

use std::fs::File;
use std::process::Command;

use perfolio_bundle::{ProfileKind, Unit};

use crate::stage::{Guest, Profiled, RV32, TARGETS, line_of};

const SQUARES: &str = include_str!("guests/squares.c");
const SQUARE: &str = include_str!("guests/square.c");

fn squares(flags: &str) -> Guest {
    Guest::link(flags, &["guests/squares.c", "guests/square.c"])
}

#[test]
fn an_inlined_function_is_at_its_line_with_and_without_lto() {
    let lines = [
        format!("main:{}", line_of(SQUARES, "    repeat();")),
        format!("repeat:{}", line_of(SQUARES, "    store_square();")),
        format!("store_square:{}", line_of(SQUARES, "output = square")),
        format!("square:{}", line_of(SQUARE, "number * number")),
    ];
    for target in TARGETS {
        for lto in ["-fno-lto", "-flto", "-flto=thin"] {
            let profiled = squares(&format!("{target} {lto}")).profile();
            let is_inlined = lto != "-fno-lto";
            let stacks = profiled.lines("instructions");
            let found = stacks.iter().find(|(stack, _)| stack.ends_with(&lines.join(";")));
            // A `mul`, and unless it was inlined a `ret`.
            let count = if is_inlined { 1000 } else { 2000 };
            assert_eq!(found.map(|(_, count)| *count), Some(count), "{target} {lto}: {stacks:?}");

            let tables = profiled.0.tables();
            let frame =
                tables.frames().iter().find(|it| tables.string(it.name) == "square").unwrap();
            assert_eq!(frame.inlined, is_inlined);
            let source = profiled.0.sources().iter().find(|source| Some(source.path) == frame.file);
            assert_eq!(source.unwrap().text, SQUARE);
        }
    }
}

#[test]
fn each_cost_is_an_exact_profile() {
    let profiled = squares(&format!("{RV32} -flto")).profile();
    for cost in ["cycles", "instructions", "memory accesses"] {
        let profile = profiled.profile(cost);
        assert_eq!((profile.kind, &profile.unit), (ProfileKind::Exact, &Unit::new(cost)));
    }
    assert_eq!(profiled.total("memory accesses", "store_square"), 2000);
    assert_eq!(profiled.total("memory accesses", "square"), 0);
    assert_eq!(profiled.total("cycles", "square"), 5 * 1000);
    assert_eq!(profiled.ops("square"), [("mul", 5 * 1000)].into());
}

#[test]
fn system_calls_and_precompiles_are_ops_with_weights_of_their_own() {
    for target in TARGETS {
        let guest = Guest::build(&format!("{target} guests/echo.c"));
        let input = guest.elf().with_file_name("input");
        std::fs::write(&input, "twelve bytes").unwrap();
        let output = guest.command().stdin(File::open(input).unwrap()).output().unwrap();
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"twelve bytes"[..]));
        let profiled = Profiled::read(&guest.bundle());
        let stack = "_start;main;system_call;sha256";
        assert_eq!(profiled.stacks("cycles")[stack], 64);
        assert_eq!(profiled.stacks("memory accesses")[stack], 32);
        let ops = profiled.ops("system_call");
        assert_eq!((ops["sha256"], ops["read"], ops["write"]), (64, 3, 3));
    }
}

#[test]
fn the_example_gives_one_root_in_software_and_by_precompile() {
    let software = Guest::build(&format!("{RV32} examples/ledger.c")).run(&[], 0);
    let precompile = Guest::build(&format!("{RV32} -DPRECOMPILE examples/ledger.c")).run(&[], 0);
    assert_eq!(software.1.stdout.len(), 65);
    assert_eq!(software.1.stdout, precompile.1.stdout);
    let hashing = |profiled: &Profiled| profiled.total("cycles", "sha256");
    assert_eq!(hashing(&precompile.0) - hashing(&software.0), 63 * 64);
}

fn recursion(depth: u32, height: u32) -> Profiled {
    Guest::build(&format!("{RV32} -DDEPTH={depth} -DHEIGHT={height} guests/recursion.c")).profile()
}

#[test]
fn shallow_recursion_is_kept_whole() {
    let profiled = recursion(4, 3);
    let stacks = profiled.stacks("instructions");
    assert!(stacks.contains_key("_start;main;even;odd;even;odd;even"));
    assert!(stacks.contains_key("_start;main;tree;tree;tree;tree"));
    assert!(!profiled.notes().contains("folded"));
}

#[test]
fn deep_and_wide_recursion_is_folded_with_exact_totals() {
    let (small, large) = (recursion(2, 1), recursion(4, 2));
    let folded = recursion(120_000, 15);
    let total = |profiled: &Profiled, function| profiled.total("instructions", function);
    // Two more levels add this much to both functions, and one more of `tree` doubles it.
    let two_levels = total(&large, "odd") - total(&small, "odd");
    for function in ["even", "odd"] {
        assert_eq!(total(&folded, function), total(&small, function) + 59_999 * two_levels);
    }
    let growth = total(&large, "tree") - total(&small, "tree");
    assert_eq!(total(&folded, "tree"), total(&small, "tree") + growth * ((1 << 14) - 1));
    assert!(folded.stacks("instructions").contains_key("_start;main;afterwards"));
    assert!(folded.notes().contains("Recursion was folded"));
    assert!(!folded.notes().contains("[cut stack]"));
}

#[test]
fn diff_fails_on_one_more_turn_of_a_loop_and_names_the_function() {
    let perfolio = std::env::var_os("PERFOLIO").expect("PERFOLIO: run scripts/test-adapters");
    let guests = [1000, 1000, 1001].map(|count| squares(&format!("{RV32} -DCOUNT={count}")));
    guests.iter().for_each(|guest| drop(guest.profile()));
    let diff = |before: usize, after: usize| {
        let mut command = Command::new(&perfolio);
        command.arg("diff").args([guests[before].bundle(), guests[after].bundle()]);
        command.args(["--fail-above", "0"]).output().unwrap()
    };
    assert_eq!(diff(0, 1).status.code(), Some(0));
    assert_eq!(diff(2, 0).status.code(), Some(0));
    let grown = diff(0, 2);
    assert_eq!(grown.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&grown.stdout).contains("store_square"));
}
