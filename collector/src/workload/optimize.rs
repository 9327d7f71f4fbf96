//! Rewriting a function's syntax tree.

use perfolio_instrument::{Counter, pass};

use super::syntax::{Action, Expression, Function, Operator, Statement};

static DEAD_STORES: Counter = Counter::new("dead stores removed", "count");

pub(super) fn optimize(function: &mut Function<'_>) {
    let _pass = pass("optimize");
    fold_constants(&mut function.body);
    // Removing one store can leave another unread.
    while remove_dead_stores(&mut function.body) {}
}

fn fold_constants(body: &mut [Statement<'_>]) {
    let _pass = pass("fold constants");
    fold_block(body);
}

fn fold_block(block: &mut [Statement<'_>]) {
    for statement in block {
        fold(&mut statement.value);
        fold_block(&mut statement.body);
    }
}

fn fold(expression: &mut Expression<'_>) {
    use Expression::{Binary, Call, Number, Variable};
    match expression {
        Number(_) | Variable(_) => {}
        Call(_, arguments) => arguments.iter_mut().for_each(fold),
        Binary(operator, operands) => {
            operands.iter_mut().for_each(fold);
            *expression = match (*operator, &mut **operands) {
                (_, [Number(left), Number(right)]) => Number(operator.apply(*left, *right)),
                (Operator::Add, [left, Number(0)]) | (Operator::Multiply, [left, Number(1)]) => {
                    std::mem::replace(left, Number(0))
                }
                _ => return,
            };
        }
    }
}

/// Quadratic in the function's length, which gives the profile a few slow functions to find.
fn remove_dead_stores(body: &mut Vec<Statement<'_>>) -> bool {
    let _pass = pass("remove dead stores");
    let before = body.len();
    for index in (0..before).rev() {
        if matches!(body[index].action, Action::Assign(variable) if !is_read(variable, body)) {
            body.remove(index);
        }
    }
    DEAD_STORES.add((before - body.len()) as u64);
    body.len() < before
}

fn is_read(variable: &str, block: &[Statement<'_>]) -> bool {
    block
        .iter()
        .any(|statement| mentions(&statement.value, variable) || is_read(variable, &statement.body))
}

fn mentions(expression: &Expression<'_>, variable: &str) -> bool {
    let operands = match expression {
        Expression::Number(_) => return false,
        Expression::Variable(name) => return *name == variable,
        Expression::Binary(_, operands) => operands.as_slice(),
        Expression::Call(_, arguments) => arguments,
    };
    operands.iter().any(|operand| mentions(operand, variable))
}
