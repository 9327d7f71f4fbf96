//! The toy language: functions over 64-bit integers.

/// A sentence that begins with the line.
pub(super) type Error = String;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Less,
    Equal,
}

impl Operator {
    /// Arithmetic wraps, and dividing by zero gives zero.
    pub(super) fn apply(self, left: i64, right: i64) -> i64 {
        match self {
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.checked_div(right).unwrap_or(0),
            Self::Remainder => left.checked_rem(right).unwrap_or(0),
            Self::Less => (left < right).into(),
            Self::Equal => (left == right).into(),
        }
    }
}

pub(super) enum Expression<'a> {
    Number(i64),
    Variable(&'a str),
    Binary(Operator, Box<[Expression<'a>; 2]>),
    Call(&'a str, Vec<Expression<'a>>),
}

pub(super) struct Statement<'a> {
    pub(super) line: u32,
    pub(super) action: Action<'a>,
    pub(super) value: Expression<'a>,
    /// What an `if` or a `while` runs.
    pub(super) body: Vec<Statement<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    Assign(&'a str),
    Return,
    If,
    While,
}

pub(super) struct Function<'a> {
    pub(super) name: &'a str,
    pub(super) line: u32,
    pub(super) parameters: Vec<&'a str>,
    pub(super) body: Vec<Statement<'a>>,
}
