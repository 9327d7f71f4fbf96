//! From a syntax tree to bytecode.

use std::collections::HashMap;

use perfolio_instrument::{Callsite, pass};

use super::bytecode::{Compiled, Instruction};
use super::syntax::{Action, Error, Expression, Function, Statement};

pub(super) fn generate(function: &Function<'_>, functions: &[&str]) -> Result<Compiled, Error> {
    let _pass = pass("generate code");
    let slots = allocate_slots(function);
    let (name, line, code, callsites) = (function.name, function.line, Vec::new(), Vec::new());
    let mut emitter = Emitter { name, functions, slots, code, callsites, line };
    emitter.function(function)?;
    Ok(Compiled {
        name: function.name.to_owned(),
        parameters: function.parameters.len(),
        variables: emitter.slots.len(),
        code: emitter.code,
        callsites: emitter.callsites,
    })
}

fn allocate_slots<'a>(function: &Function<'a>) -> HashMap<&'a str, u32> {
    let _pass = pass("allocate slots");
    let mut slots: HashMap<_, _> = function.parameters.iter().copied().zip(0..).collect();
    let mut blocks = vec![&function.body];
    while let Some(block) = blocks.pop() {
        for statement in block {
            if let Action::Assign(variable) = statement.action {
                let next = slots.len() as u32;
                slots.entry(variable).or_insert(next);
            }
            blocks.push(&statement.body);
        }
    }
    slots
}

struct Emitter<'a> {
    name: &'a str,
    functions: &'a [&'a str],
    slots: HashMap<&'a str, u32>,
    code: Vec<(Instruction, u32)>,
    callsites: Vec<Callsite>,
    line: u32,
}

impl Emitter<'_> {
    fn function(&mut self, function: &Function<'_>) -> Result<(), Error> {
        let _pass = pass("emit bytecode");
        self.block(&function.body)?;
        self.emit(Instruction::Constant(0));
        self.emit(Instruction::Return);
        Ok(())
    }

    fn emit(&mut self, instruction: Instruction) {
        self.code.push((instruction, self.line));
    }

    fn unknown(&self, name: &str) -> Error {
        format!("line {}: {name} is not defined", self.line)
    }

    fn slot(&self, variable: &str) -> Result<u32, Error> {
        self.slots.get(variable).copied().ok_or_else(|| self.unknown(variable))
    }

    fn block(&mut self, block: &[Statement<'_>]) -> Result<(), Error> {
        block.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement<'_>) -> Result<(), Error> {
        self.line = statement.line;
        let start = self.code.len() as u32;
        self.expression(&statement.value)?;
        match statement.action {
            Action::Assign(variable) => self.emit(Instruction::Store(self.slot(variable)?)),
            Action::Return => self.emit(Instruction::Return),
            Action::If | Action::While => {
                let branch = self.code.len();
                self.emit(Instruction::JumpIfZero(0));
                self.block(&statement.body)?;
                if matches!(statement.action, Action::While) {
                    self.code.push((Instruction::Jump(start), statement.line));
                }
                self.code[branch].0 = Instruction::JumpIfZero(self.code.len() as u32);
            }
        }
        Ok(())
    }

    fn expression(&mut self, expression: &Expression<'_>) -> Result<(), Error> {
        let (operands, instruction) = match expression {
            Expression::Number(number) => (&[][..], Instruction::Constant(*number)),
            Expression::Variable(name) => (&[][..], Instruction::Load(self.slot(name)?)),
            Expression::Binary(operator, operands) => {
                (&operands[..], Instruction::Binary(*operator))
            }
            Expression::Call(name, arguments) => {
                let callee = self.functions.iter().position(|function| function == name);
                let callee = callee.ok_or_else(|| self.unknown(name))?;
                let site = self.callsites.len() as u32;
                self.callsites.push(Callsite::named(self.name, site.into(), arguments.len()));
                (&arguments[..], Instruction::Call { callee: callee as u32, site })
            }
        };
        operands.iter().try_for_each(|operand| self.expression(operand))?;
        self.emit(instruction);
        Ok(())
    }
}
