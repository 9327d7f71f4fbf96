//! From a `Prover.toml` to the program's first witnesses.

use std::collections::HashMap;

use acvm::{AcirField, FieldElement};
use serde::Deserialize;
use toml::{Table, Value};

#[derive(Deserialize)]
pub(crate) struct Abi {
    parameters: Vec<Member>,
    /// By selector.
    #[serde(default)]
    pub(crate) error_types: HashMap<String, ErrorType>,
}

#[derive(Deserialize)]
pub(crate) struct ErrorType {
    pub(crate) string: Option<String>,
}

#[derive(Deserialize)]
struct Member {
    name: String,
    r#type: Type,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Type {
    Field,
    Boolean,
    Integer { sign: String, width: u32 },
    String { length: usize },
    Array { length: usize, r#type: Box<Type> },
    Tuple { fields: Vec<Type> },
    Struct { fields: Vec<Member> },
}

type Flat = Vec<FieldElement>;

impl Abi {
    /// All parameters, flattened in order.
    pub(crate) fn encode(&self, inputs: &str) -> Result<Flat, String> {
        let table: Table = inputs.parse().map_err(|cause| format!("{cause}"))?;
        let mut flat = Flat::new();
        members(&self.parameters, &table, "", &mut flat)?;
        Ok(flat)
    }
}

fn members(members: &[Member], table: &Table, prefix: &str, flat: &mut Flat) -> Result<(), String> {
    members.iter().try_for_each(|member| {
        let path = format!("{prefix}{}", member.name);
        let value = table.get(&member.name).ok_or_else(|| format!("{path} is missing"))?;
        member.r#type.encode(value, &path, flat)
    })
}

impl Type {
    fn encode(&self, value: &Value, path: &str, flat: &mut Flat) -> Result<(), String> {
        let mut items = |types: &mut dyn Iterator<Item = &Type>, values: &[Value]| {
            let mut items = types.zip(values).enumerate();
            items.try_for_each(|(at, (item, value))| {
                item.encode(value, &format!("{path}[{at}]"), flat)
            })
        };
        match (self, value) {
            (Self::Array { length, r#type }, Value::Array(values)) if values.len() == *length => {
                items(&mut std::iter::repeat(&**r#type), values)?;
            }
            (Self::Tuple { fields }, Value::Array(values)) if values.len() == fields.len() => {
                items(&mut fields.iter(), values)?;
            }
            (Self::Struct { fields }, Value::Table(table)) => {
                members(fields, table, &format!("{path}."), flat)?;
            }
            (Self::String { length }, Value::String(text)) if text.len() == *length => {
                flat.extend(text.bytes().map(|byte| FieldElement::from(u128::from(byte))));
            }
            _ => {
                let wrong = || format!("{path} must be {}", self.description());
                flat.push(self.scalar(value).ok_or_else(wrong)?);
            }
        }
        Ok(())
    }

    fn scalar(&self, value: &Value) -> Option<FieldElement> {
        let text = match value {
            Value::Integer(number) => number.to_string(),
            Value::Boolean(truth) => u8::from(*truth).to_string(),
            Value::String(text) => text.clone(),
            _ => return None,
        };
        let digits = text.strip_prefix('-').unwrap_or(&text);
        let size = natural(digits)?;
        let negative = digits.len() < text.len() && !size.is_zero();
        match self {
            Self::Field => Some(if negative { -size } else { size }),
            Self::Boolean => (!negative && size.num_bits() <= 1).then_some(size),
            Self::Integer { sign, width } if sign == "signed" => {
                let below = if negative { size - FieldElement::one() } else { size };
                let modulus = FieldElement::from(2u128).pow(&u128::from(*width).into());
                (below.num_bits() < *width).then(|| if negative { modulus - size } else { size })
            }
            Self::Integer { width, .. } => (!negative && size.num_bits() <= *width).then_some(size),
            _ => None,
        }
    }

    fn description(&self) -> String {
        match self {
            Self::Field => "a field element".into(),
            Self::Boolean => "true or false".into(),
            Self::Integer { sign, width } => format!("an integer of {width} bits, {sign}"),
            Self::String { length } => format!("a string of {length} bytes"),
            Self::Array { length, .. } => format!("an array of {length} values"),
            Self::Tuple { fields } => format!("an array of {} values", fields.len()),
            Self::Struct { .. } => "a table".into(),
        }
    }
}

/// Decimal or hexadecimal digits, less than the field's modulus.
fn natural(text: &str) -> Option<FieldElement> {
    let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
    let number = num_bigint::BigUint::parse_bytes(digits.as_bytes(), radix)?;
    (number < FieldElement::modulus())
        .then(|| FieldElement::from_be_bytes_reduce(&number.to_bytes_be()))
}
