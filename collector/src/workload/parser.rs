//! From tokens to functions, by recursive descent.

use perfolio_instrument::pass;

use super::lexer::Token;
use super::syntax::{Action, Error, Expression, Function, Operator, Statement};

pub(super) fn parse<'a>(tokens: &[Token<'a>]) -> Result<Vec<Function<'a>>, Error> {
    let _pass = pass("parse");
    let mut parser = Parser { tokens, line: 1 };
    let mut functions = Vec::new();
    while !parser.tokens.is_empty() {
        functions.push(parser.function()?);
    }
    Ok(functions)
}

/// With its binding power.
fn operator(text: &str) -> Option<(Operator, u8)> {
    Some(match text {
        "<" => (Operator::Less, 1),
        "==" => (Operator::Equal, 1),
        "+" => (Operator::Add, 2),
        "-" => (Operator::Subtract, 2),
        "*" => (Operator::Multiply, 3),
        "/" => (Operator::Divide, 3),
        "%" => (Operator::Remainder, 3),
        _ => return None,
    })
}

struct Parser<'t, 'a> {
    tokens: &'t [Token<'a>],
    line: u32,
}

impl<'a> Parser<'_, 'a> {
    fn next(&mut self) -> Result<&'a str, Error> {
        let token = self.tokens.split_off_first();
        let token = token.ok_or_else(|| format!("line {}: the text ends early", self.line))?;
        self.line = token.line;
        Ok(token.text)
    }

    fn accept(&mut self, text: &str) -> bool {
        self.tokens.first().is_some_and(|token| token.text == text) && self.next().is_ok()
    }

    fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.accept(text) { Ok(()) } else { Err(format!("line {}: expected {text}", self.line)) }
    }

    /// The items after an opening parenthesis.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.accept(")") {
            items.push(item(self)?);
            self.accept(",");
        }
        Ok(items)
    }

    fn function(&mut self) -> Result<Function<'a>, Error> {
        self.expect("fn")?;
        let (name, line) = (self.next()?, self.line);
        self.expect("(")?;
        Ok(Function { name, line, parameters: self.list(Self::next)?, body: self.block()? })
    }

    fn block(&mut self) -> Result<Vec<Statement<'a>>, Error> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.accept("}") {
            statements.push(self.statement()?);
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Statement<'a>, Error> {
        self.accept("let");
        let action = match self.next()? {
            "return" => Action::Return,
            "if" => Action::If,
            "while" => Action::While,
            variable => self.expect("=").map(|()| Action::Assign(variable))?,
        };
        let (line, value) = (self.line, self.expression(0)?);
        let body = match action {
            Action::If | Action::While => self.block()?,
            Action::Assign(_) | Action::Return => self.expect(";").map(|()| Vec::new())?,
        };
        Ok(Statement { line, action, value, body })
    }

    fn expression(&mut self, above: u8) -> Result<Expression<'a>, Error> {
        let mut left = self.operand()?;
        while let Some((operator, power)) = self.tokens.first().and_then(|next| operator(next.text))
            && power > above
        {
            self.next()?;
            left = Expression::Binary(operator, Box::new([left, self.expression(power)?]));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression<'a>, Error> {
        let text = self.next()?;
        if text == "(" {
            let inner = self.expression(0)?;
            self.expect(")").map(|()| inner)
        } else if let Ok(number) = text.parse() {
            Ok(Expression::Number(number))
        } else if self.accept("(") {
            Ok(Expression::Call(text, self.list(|parser| parser.expression(0))?))
        } else {
            Ok(Expression::Variable(text))
        }
    }
}
