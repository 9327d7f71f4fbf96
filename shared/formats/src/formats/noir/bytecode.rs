//! The functions of a program and the kinds of their opcodes, named as Noir's own profiler does.
//!
//! Bytecode is a marker byte, then MessagePack with structs by name (2), as lists (3) or by tag (4).

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::msgpack::{Token, Value};
use crate::error::{Fault, Result};

/// An enum's variants in the order of their tags, as `Variant` or `Variant=label`.
type Variants = &'static str;

const ACIR: Variants = "AssertZero=arithmetic BlackBoxFuncCall MemoryOp=memory::op \
    MemoryInit=memory::init BrilligCall Call=acir_call";
const ACIR_BLACK_BOXES: Variants = "AES128Encrypt=aes128_encrypt AND=and XOR=xor RANGE=range \
    Blake2s Blake3 EcdsaSecp256k1 EcdsaSecp256r1 MultiScalarMul EmbeddedCurveAdd Keccakf1600 \
    RecursiveAggregation Poseidon2Permutation Sha256Compression";
const BRILLIG: Variants = "BinaryFieldOp BinaryIntOp Not Cast JumpIf Jump CalldataCopy Call Const \
    IndirectConst=iconst Return ForeignCall Mov ConditionalMov=cmov Load Store BlackBox Trap Stop";
const BRILLIG_BLACK_BOXES: Variants = "AES128Encrypt=aes128_encrypt Blake2s Blake3 Keccakf1600 \
    EcdsaSecp256k1 EcdsaSecp256r1 MultiScalarMul EmbeddedCurveAdd Poseidon2Permutation \
    Sha256Compression ToRadix";
const FIELD_OPS: Variants =
    "Add Sub Mul Div=fdiv IntegerDiv=div Equals=eq LessThan=lt LessThanEquals=lte";
const INTEGER_OPS: Variants =
    "Add Sub Mul Div Equals=eq LessThan=lt LessThanEquals=lte And Or Xor Shl Shr";
const INTEGER_SIZES: Variants = "U1=bool U8 U16 U32 U64 U128";

/// Functions by their position.
pub(super) struct Program {
    pub(super) acir: BTreeMap<usize, Function>,
    pub(super) brillig: BTreeMap<usize, Function>,
}

#[derive(Default)]
pub(super) struct Function {
    pub(super) name: Option<String>,
    kinds: IndexSet<String>,
    /// Each opcode's position in `kinds`.
    opcodes: Vec<u32>,
    /// Where the bytecode cannot be read: the opcodes that the debug symbols mention.
    located: Option<Vec<usize>>,
}

impl Program {
    /// `None` for bincode, whose count of functions may look like a marker, but has a zero next.
    pub(super) fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        let [2..=4, 0x80..=0x9f, ..] = bytes else { return Ok(None) };
        let [acir, brillig, ..] = Value(&bytes[1..]).children()?[..] else {
            return Err(Fault::malformed("the program lacks its lists of functions"));
        };
        Ok(Some(Self {
            acir: functions(acir, acir_kind)?,
            brillig: functions(brillig, brillig_kind)?,
        }))
    }
}

impl Function {
    pub(super) fn of_located(opcodes: Vec<usize>) -> Self {
        Self { located: Some(opcodes), ..Self::default() }
    }

    /// How many opcodes it has, where that is known.
    pub(super) fn count(&self) -> Option<usize> {
        self.located.is_none().then_some(self.opcodes.len())
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = usize> {
        (0..self.opcodes.len()).chain(self.located.iter().flatten().copied())
    }

    pub(super) fn kind(&self, opcode: usize) -> Option<&str> {
        Some(&self.kinds[*self.opcodes.get(opcode)? as usize])
    }
}

/// Versions differ in their fields, but the name is the first text and the opcodes the first list.
fn functions(
    list: Value<'_>,
    kind: fn(Value<'_>) -> Result<String>,
) -> Result<BTreeMap<usize, Function>> {
    let mut functions = BTreeMap::new();
    for written in list.children()? {
        let mut function = Function::default();
        for field in written.children()? {
            match field.token()? {
                Token::Text(name) if !name.is_empty() => function.name = Some(name.to_owned()),
                Token::List(_) => {
                    for opcode in field.children()? {
                        function.opcodes.push(function.kinds.insert_full(kind(opcode)?).0 as u32);
                    }
                    break;
                }
                _ => {}
            }
        }
        functions.insert(functions.len(), function);
    }
    Ok(functions)
}

/// A variant's label and content. One of a later Noir keeps its own name.
fn label<'a>(value: Value<'a>, variants: Variants) -> Result<(String, Value<'a>)> {
    let mut known = variants.split_whitespace();
    let (variant, content) = value.variant()?;
    let entry = match variant {
        Token::Text(name) => {
            known.find(|entry| entry.split('=').next() == Some(name)).unwrap_or(name)
        }
        Token::Number(tag) => match known.nth(tag.min(255) as usize) {
            Some(entry) => entry,
            None => return Ok((format!("tag_{tag}"), content)),
        },
        _ => return Err(Fault::malformed("an opcode has no kind")),
    };
    Ok((
        entry.split_once('=').map_or_else(|| snake_case(entry), |(_, label)| label.to_owned()),
        content,
    ))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn field(content: Value<'_>, position: usize) -> Result<Value<'_>> {
    content
        .children()?
        .get(position)
        .copied()
        .ok_or_else(|| Fault::malformed("an opcode lacks a field"))
}

/// What a call calls, in parentheses.
fn callee(content: Value<'_>) -> Result<String> {
    Ok(match field(content, 0)?.token()? {
        Token::Number(id) => format!("({id})"),
        Token::Text(name) => format!("({name})"),
        _ => String::new(),
    })
}

fn acir_kind(opcode: Value<'_>) -> Result<String> {
    let (kind, content) = label(opcode, ACIR)?;
    Ok(match kind.as_str() {
        "black_box_func_call" => format!("acir::blackbox::{}", label(content, ACIR_BLACK_BOXES)?.0),
        "brillig_call" => format!("acir::{kind}{}", callee(content)?),
        _ => format!("acir::{kind}"),
    })
}

fn brillig_kind(opcode: Value<'_>) -> Result<String> {
    let (kind, content) = label(opcode, BRILLIG)?;
    let operand =
        |position, variants| Ok::<_, Fault>(label(field(content, position)?, variants)?.0);
    Ok(match kind.as_str() {
        "binary_field_op" => format!("brillig::field::{}", operand(1, FIELD_OPS)?),
        "binary_int_op" => {
            format!("brillig::{}::{}", operand(2, INTEGER_SIZES)?, operand(1, INTEGER_OPS)?)
        }
        "black_box" => format!("brillig::blackbox::{}", label(content, BRILLIG_BLACK_BOXES)?.0),
        "foreign_call" => format!("brillig::{kind}{}", callee(content)?),
        _ => format!("brillig::{kind}"),
    })
}
