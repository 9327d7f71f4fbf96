//! The stack machine. It reports its calls as guest frames, and reads of parameters as evaluations.

use perfolio_instrument::{Callsite, Op, callsite, guest, guest_scope};

use super::bytecode::{Compiled, Instruction};
use super::syntax::Operator;

/// An instruction's op and its cost in cycles.
fn cost(instruction: Instruction) -> (&'static Op, u64) {
    macro_rules! op {
        ($name:literal, $cycles:literal) => {{
            static OP: Op = Op::new($name);
            (&OP, $cycles)
        }};
    }
    match instruction {
        Instruction::Constant(_) => op!("const", 1),
        Instruction::Load(_) => op!("load", 1),
        Instruction::Store(_) => op!("store", 2),
        Instruction::Binary(Operator::Add) => op!("add", 1),
        Instruction::Binary(Operator::Subtract) => op!("sub", 1),
        Instruction::Binary(Operator::Multiply) => op!("mul", 3),
        Instruction::Binary(Operator::Divide) => op!("div", 12),
        Instruction::Binary(Operator::Remainder) => op!("rem", 12),
        Instruction::Binary(Operator::Less) => op!("less", 1),
        Instruction::Binary(Operator::Equal) => op!("equal", 1),
        Instruction::Jump(_) => op!("jump", 1),
        Instruction::JumpIfZero(_) => op!("jump_if_zero", 2),
        Instruction::Call { .. } => op!("call", 6),
        Instruction::Return => op!("return", 4),
    }
}

/// Runs the module's first function, which takes one argument.
pub(super) fn run(module: &[Compiled], file: &str, argument: i64) -> i64 {
    static HOST: Callsite = Callsite::new("<host>", 0, 1);
    let mut machine = Machine { module, file, stack: vec![argument] };
    machine.call(&HOST, &module[0])
}

struct Machine<'a> {
    module: &'a [Compiled],
    file: &'a str,
    stack: Vec<i64>,
}

impl Machine<'_> {
    fn pop(&mut self) -> i64 {
        self.stack.pop().unwrap_or(0)
    }

    fn call(&mut self, site: &Callsite, callee: &Compiled) -> i64 {
        let base = self.stack.len() - callee.parameters;
        self.stack.resize(base + callee.variables, 0);
        site.begin();
        guest::push_at(&callee.name, self.file, callee.code[0].1);
        let result = self.interpret(callee, base);
        guest::pop();
        callsite::end();
        self.stack.truncate(base);
        result
    }

    fn interpret(&mut self, function: &Compiled, base: usize) -> i64 {
        guest_scope!();
        let mut next = 0;
        loop {
            let (instruction, line) = function.code[next];
            next += 1;
            guest::set_line(line);
            let (op, cycles) = cost(instruction);
            op.add(cycles);
            match instruction {
                Instruction::Constant(value) => self.stack.push(value),
                Instruction::Load(slot) => {
                    if (slot as usize) < function.parameters {
                        callsite::evaluate(slot as usize);
                    }
                    self.stack.push(self.stack[base + slot as usize]);
                }
                Instruction::Store(slot) => self.stack[base + slot as usize] = self.pop(),
                Instruction::Binary(operator) => {
                    let (right, left) = (self.pop(), self.pop());
                    self.stack.push(operator.apply(left, right));
                }
                Instruction::Jump(target) => next = target as usize,
                Instruction::JumpIfZero(target) => {
                    if self.pop() == 0 {
                        next = target as usize;
                    }
                }
                Instruction::Call { callee, site } => {
                    let site = &function.callsites[site as usize];
                    let result = self.call(site, &self.module[callee as usize]);
                    self.stack.push(result);
                }
                Instruction::Return => return self.pop(),
            }
        }
    }
}
