//! The rules that unwind tables give.

use std::sync::Arc;

use perfolio_symbols::gimli::{CfaRule, RegisterRule, UnwindContext, UnwindExpression};
use perfolio_symbols::{UnwindRow, UnwindTables};

use super::maps::Maps;
use super::per_binary::PerBinary;
use super::rule::{Rule, Value};
use crate::arch::{Architecture, Registers};
use crate::stream::Place;

/// `None` if the tables omit the address.
pub(super) fn rule_at<A: Architecture>(
    tables: &UnwindTables,
    address: u64,
    context: &mut UnwindContext<usize>,
) -> Option<Rule> {
    let UnwindRow { row, return_register, is_signal_frame, section } =
        tables.row(address, A::VENDOR, context)?;
    let code = |expression: UnwindExpression<usize>| -> Option<Box<[u8]>> {
        Some(section.get(expression.offset..)?.get(..expression.length)?.into())
    };
    let base = match row.cfa() {
        CfaRule::RegisterAndOffset { register, offset } => Value::Register(register.0, *offset),
        CfaRule::Expression(expression) => Value::Computed(code(*expression)?),
    };
    let mut return_address = Value::Register(return_register.0, 0);
    let mut saved = Vec::new();
    for (register, rule) in row.registers() {
        let value = match rule {
            RegisterRule::Undefined => Value::Unknown,
            RegisterRule::Offset(offset) => Value::Saved(*offset),
            RegisterRule::ValOffset(offset) => Value::Base(*offset),
            RegisterRule::Register(other) => Value::Register(other.0, 0),
            RegisterRule::Expression(expression) => Value::SavedAtComputed(code(*expression)?),
            RegisterRule::ValExpression(expression) => Value::Computed(code(*expression)?),
            RegisterRule::SameValue | RegisterRule::Architectural | RegisterRule::Constant(_) => {
                continue;
            }
        };
        if *register == return_register {
            return_address = value;
        } else if Registers::is_general(register.0) || register.0 == A::SP {
            saved.push((register.0, value));
        }
    }
    Some(Rule { base, return_address, saved: saved.into(), is_signal_frame })
}

/// Tells whether two places are in one function, without reading any symbols.
#[derive(Default)]
pub(super) struct FunctionStarts {
    tables: PerBinary<Arc<UnwindTables>>,
}

impl FunctionStarts {
    /// Where the function around a place starts; the place itself if no table tells.
    pub(super) fn of(&mut self, place: Place, maps: &Maps) -> Place {
        let Place::Binary(id, address) = place else { return place };
        if self.tables.get(id).is_none()
            && let Some(binary) = maps.binary(id)
        {
            self.tables.get_or_make(binary, || binary.unwind_tables().clone());
        }
        let start = self.tables.get(id).and_then(|tables| tables.function_start(address));
        Place::Binary(id, start.unwrap_or(address))
    }
}
