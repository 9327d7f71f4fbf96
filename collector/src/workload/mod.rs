//! The tiny compiler and VM that `perfolio demo` records.
//!
//! Two threads compile generated library modules and then run `program.toy`. It uses every
//! instrument, so it is also the fullest example of `perfolio-instrument`.

mod bytecode;
mod codegen;
mod generate;
mod lexer;
mod optimize;
mod parser;
mod syntax;
mod vm;

use std::thread;
use std::time::Duration;

use perfolio_instrument::{Counter, Histogram, guest, pass, pass_on, phase};

use bytecode::Compiled;
use syntax::{Error, Function};

const PROGRAM: &str = include_str!("program.toy");
const PROGRAM_FILE: &str = "program.toy";

/// An unoptimized build does less, so that it takes about as long.
const SCALE: usize = if cfg!(debug_assertions) { 1 } else { 8 };

static SOURCE_READ: Counter = Counter::new("source read", "bytes");
static FUNCTION_SIZE: Histogram = Histogram::new("function size", "instructions");

pub(crate) fn run() {
    if let Err(error) = build_and_run() {
        unreachable!("the demo's own sources are valid, yet {error}");
    }
}

fn build_and_run() -> Result<(), Error> {
    guest::set_unit("cycles");
    guest::add_source(PROGRAM_FILE, PROGRAM);
    wait_for_lock();

    phase("compile");
    let libraries = on_two_threads(|share| {
        let modules = generate::MODULES.iter().skip(share).step_by(2);
        modules
            .map(|module| compile(module, &generate::module(module, SCALE)))
            .collect::<Result<Vec<_>, _>>()
    })?;
    let program = compile(PROGRAM_FILE, PROGRAM)?;

    phase("run");
    on_two_threads(|share| {
        let size = (750 + 200 * share as i64) * SCALE as i64;
        let _pass = pass_on("execute", format_args!("main({size})"));
        Ok(std::hint::black_box(vm::run(&program, PROGRAM_FILE, size)))
    })?;

    phase("clean up");
    let _pass = pass("free modules");
    drop(libraries);
    Ok(())
}

/// Wall time with no CPU time, as when another build holds the cache.
fn wait_for_lock() {
    let _pass = pass("wait for cache lock");
    thread::sleep(Duration::from_millis(80));
}

fn on_two_threads<T: Send>(
    work: impl Fn(usize) -> Result<T, Error> + Sync,
) -> Result<[T; 2], Error> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().name("worker".into()).spawn_scoped(scope, || work(1));
        let first = work(0)?;
        let second = match worker {
            Ok(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            Err(_) => work(1)?,
        };
        Ok([first, second])
    })
}

fn compile(module: &str, source: &str) -> Result<Vec<Compiled>, Error> {
    let _pass = pass_on("compile module", module);
    SOURCE_READ.add(source.len() as u64);
    let functions = parser::parse(&lexer::lex(source)?)?;
    let names: Vec<&str> = functions.iter().map(|function| function.name).collect();
    functions.into_iter().map(|function| compile_function(function, &names)).collect()
}

fn compile_function(mut function: Function<'_>, names: &[&str]) -> Result<Compiled, Error> {
    let _pass = pass_on("compile function", function.name);
    optimize::optimize(&mut function);
    let compiled = codegen::generate(&function, names)?;
    FUNCTION_SIZE.record(compiled.code.len() as u64);
    Ok(compiled)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(source: &str, argument: i64) -> i64 {
        vm::run(&compile("test", source).expect("it compiles"), "test", argument)
    }

    #[test]
    fn the_program_computes_known_values() {
        let call =
            |body: &str, n| evaluate(&format!("fn test(n) {{ return {body}; }}{PROGRAM}"), n);
        assert_eq!(call("count_primes(n)", 1000), 168);
        assert_eq!(call("collatz(n)", 27), 111);
        assert_eq!(call("fibonacci(n)", 20), 6765);
    }

    #[test]
    fn optimizing_keeps_the_meaning() {
        let source =
            "fn f(n) { let unused = n * 9; let a = (2 + 3) * n + 0; return a * 1 - 4 / 2; }";
        assert_eq!(evaluate(source, 7), 33);
    }

    #[test]
    fn generated_modules_compile() {
        let module = generate::MODULES[0];
        assert!(!compile(module, &generate::module(module, 1)).unwrap().is_empty());
    }
}
