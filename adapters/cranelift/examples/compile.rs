//! Compiles generated functions on two threads, and prints Cranelift's own table.
//!
//! ```text
//! perfolio record -- compile [FUNCTIONS]
//! ```

use std::error::Error;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, Signature, UserFuncName, Value};
use cranelift_codegen::isa::{self, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::timing::{self, PassTimes};
use cranelift_codegen::{CodegenError, Context};

fn main() -> Result<(), Box<dyn Error>> {
    let functions = std::env::args().nth(1).map_or(Ok(200), |count| count.parse())?;
    print!("{}", compile_on_two_threads(functions)?);
    Ok(())
}

pub(crate) fn compile_on_two_threads(functions: usize) -> Result<PassTimes, Box<dyn Error>> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    let isa = isa::lookup_by_name(std::env::consts::ARCH)?.finish(settings::Flags::new(flags))?;
    let share = |first| compile((first..functions).step_by(2), &*isa);
    let (own, other) = std::thread::scope(|scope| {
        let other = scope.spawn(|| share(1));
        (share(0), other.join())
    });
    let mut times = own?;
    times.add(&other.map_err(|_| "a thread panicked")??);
    Ok(times)
}

fn compile(
    numbers: impl Iterator<Item = usize>,
    isa: &dyn TargetIsa,
) -> Result<PassTimes, CodegenError> {
    for number in numbers {
        let mut context = boxed_context(number, isa);
        let _compiling = perfolio_cranelift::compiling(&context.func.name);
        context.compile(isa, &mut ControlPlane::default()).map_err(|error| error.inner)?;
    }
    Ok(timing::take_current())
}

/// A context is large, and a sample copies only so much of the stack.
fn boxed_context(number: usize, isa: &dyn TargetIsa) -> Box<Context> {
    Box::new(Context::for_function(generate(number, isa)))
}

/// A row of loops that keep more values alive than there are registers. A few functions are huge.
fn generate(number: usize, isa: &dyn TargetIsa) -> Function {
    let loops = 4 + number % 23 + if number % 41 == 7 { 150 } else { 0 };
    let mut signature = Signature::new(isa.default_call_conv());
    signature.params.push(AbiParam::new(I64));
    signature.returns.push(AbiParam::new(I64));
    let name = UserFuncName::testcase(format!("kernel_{number}_of_{loops}_loops"));
    let mut function = Function::with_name_signature(name, signature);

    let mut cursor = FuncCursor::new(&mut function);
    let entry = cursor.func.dfg.make_block();
    let mut live = vec![cursor.func.dfg.append_block_param(entry, I64)];
    cursor.insert_block(entry);
    for _ in 0..loops {
        let result = mixing_loop(&mut cursor, &live[live.len().saturating_sub(20)..]);
        live.push(result);
    }
    cursor.ins().return_(&live[loops..]);
    function
}

fn mixing_loop(cursor: &mut FuncCursor<'_>, inputs: &[Value]) -> Value {
    let [body, exit] = [(); 2].map(|()| cursor.func.dfg.make_block());
    let start = cursor.func.dfg.append_block_param(body, I64);
    cursor.ins().jump(body, &[inputs[inputs.len() - 1].into()]);
    cursor.insert_block(body);
    let mixed = inputs.iter().step_by(4).fold(start, |state, input| {
        let product = cursor.ins().imul(state, *input);
        cursor.ins().bxor(product, start)
    });
    let again = cursor.ins().icmp(IntCC::UnsignedGreaterThan, mixed, inputs[0]);
    cursor.ins().brif(again, body, &[mixed.into()], exit, &[]);
    cursor.insert_block(exit);
    mixed
}
