//! One file of one table, written row by row.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::{fs, mem};

use parquet::basic::{Compression, GzipLevel};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use perfolio_file::Destination;

use crate::error::Error;

/// Rows are held until they have about this many bytes, and then written as one row group.
const GROUP_BYTES: usize = 64 << 20;
/// Pages hold whole rows. With all texts in the dictionary, a deep stack of long names is small.
const DICTIONARY_BYTES: usize = 1 << 30;

/// The type of a column. Any of its cells may be null.
#[derive(Clone, Copy)]
pub(crate) enum Type {
    Text,
    Integer,
    Number,
    Texts,
    Map,
}

/// One cell. Texts are shared, so a caller that repeats one should make it once.
pub(crate) enum Cell {
    Null,
    Text(ByteArray),
    Integer(i64),
    Number(f64),
    Texts(Vec<ByteArray>),
    Map(Vec<(ByteArray, ByteArray)>),
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<&ByteArray> for Cell {
    fn from(text: &ByteArray) -> Self {
        Self::Text(text.clone())
    }
}

impl From<i64> for Cell {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

/// Not every engine has unsigned integers, so what does not fit a signed one is null.
impl From<u64> for Cell {
    fn from(value: u64) -> Self {
        i64::try_from(value).ok().into()
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Where the files of one run go.
pub(crate) struct Folder<'a> {
    pub(crate) path: &'a Path,
    /// The run's id, which names its files and is the first column of each.
    pub(crate) run: String,
}

impl Folder<'_> {
    /// Writes the run's file of a table, whole or not at all.
    pub(crate) fn write<const N: usize>(
        &self,
        table: &str,
        columns: [(&str, Type); N],
        fill: impl FnOnce(&mut Rows<N>) -> io::Result<()>,
    ) -> Result<(), Error> {
        let folder = self.path.join(table);
        let path = folder.join(format!("{}.parquet", self.run));
        let written = fs::create_dir_all(&folder).and_then(|()| {
            Destination::open(&path)?.write(|out| {
                let mut rows = Rows::new(out, &self.run, columns)?;
                fill(&mut rows)?;
                rows.finish()
            })
        });
        written.map_err(|cause| Error::Write { path, cause })
    }
}

/// A column as Parquet stores it; a map has two. A *definition level* says how much of an entry is
/// there, and a *repetition level* of 1 that it continues the list before it.
#[derive(Default)]
struct Leaf {
    texts: Vec<ByteArray>,
    integers: Vec<i64>,
    numbers: Vec<f64>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl Leaf {
    fn add_levels(&mut self, definition: i16, repetition: i16) {
        self.definitions.push(definition);
        self.repetitions.push(repetition);
    }

    fn add_list(&mut self, texts: impl Iterator<Item = ByteArray>) {
        let before = self.texts.len();
        for (at, text) in texts.enumerate() {
            self.add_levels(1, i16::from(at > 0));
            self.texts.push(text);
        }
        if self.texts.len() == before {
            self.add_levels(0, 0);
        }
    }
}

/// Takes the rows of a table with `N` columns after `run`.
pub(crate) struct Rows<'a, const N: usize> {
    out: &'a mut dyn Write,
    writer: SerializedFileWriter<Vec<u8>>,
    run: ByteArray,
    leaves: Vec<Leaf>,
    held_bytes: usize,
}

impl<'a, const N: usize> Rows<'a, N> {
    fn new(out: &'a mut dyn Write, run: &str, columns: [(&str, Type); N]) -> io::Result<Self> {
        let fields: String = [("run", Type::Text)].into_iter().chain(columns).map(field).collect();
        let schema = parse_message_type(&format!("message perfolio {{ {fields} }}"))?;
        // Spark reads gzip without a native library, which some hosts cannot load.
        let properties = WriterProperties::builder()
            .set_compression(Compression::GZIP(GzipLevel::try_new(3)?))
            .set_dictionary_page_size_limit(DICTIONARY_BYTES);
        let writer =
            SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build()))?;
        let leaves = (0..writer.schema_descr().num_columns()).map(|_| Leaf::default()).collect();
        Ok(Self { out, writer, run: run.into(), leaves, held_bytes: 0 })
    }

    /// Each cell must have the type of its column.
    pub(crate) fn add(&mut self, cells: [Cell; N]) -> io::Result<()> {
        let mut at = 0;
        for cell in [Cell::from(&self.run)].into_iter().chain(cells) {
            let leaf = &mut self.leaves[at];
            self.held_bytes += size_of::<ByteArray>();
            match cell {
                Cell::Null => leaf.add_levels(0, 0),
                Cell::Text(text) => {
                    self.held_bytes += text.len();
                    leaf.add_levels(1, 0);
                    leaf.texts.push(text);
                }
                Cell::Integer(value) => {
                    leaf.add_levels(1, 0);
                    leaf.integers.push(value);
                }
                Cell::Number(value) => {
                    leaf.add_levels(1, 0);
                    leaf.numbers.push(value);
                }
                Cell::Texts(texts) => {
                    self.held_bytes += size_of_val(&texts[..]);
                    leaf.add_list(texts.into_iter());
                }
                Cell::Map(pairs) => {
                    leaf.add_list(pairs.iter().map(|(key, _)| key.clone()));
                    at += 1;
                    self.leaves[at].add_list(pairs.into_iter().map(|(_, value)| value));
                }
            }
            at += 1;
        }
        if self.held_bytes >= GROUP_BYTES { self.write_group() } else { Ok(()) }
    }

    fn write_group(&mut self) -> io::Result<()> {
        let mut group = self.writer.next_row_group()?;
        for leaf in self.leaves.iter_mut().map(mem::take) {
            let Some(mut column) = group.next_column()? else { break };
            let (definitions, repetitions) =
                (Some(&leaf.definitions[..]), Some(&leaf.repetitions[..]));
            match column.untyped() {
                ColumnWriter::Int64ColumnWriter(it) => {
                    it.write_batch(&leaf.integers, definitions, None)
                }
                ColumnWriter::DoubleColumnWriter(it) => {
                    it.write_batch(&leaf.numbers, definitions, None)
                }
                ColumnWriter::ByteArrayColumnWriter(it) => {
                    it.write_batch(&leaf.texts, definitions, repetitions)
                }
                _ => Ok(0),
            }?;
            column.close()?;
        }
        group.close()?;
        self.held_bytes = 0;
        // The library wants an output that it can send to another thread, so it writes to memory.
        self.out.write_all(&mem::take(self.writer.inner_mut()))
    }

    fn finish(mut self) -> io::Result<()> {
        if self.held_bytes > 0 {
            self.write_group()?;
        }
        self.out.write_all(&self.writer.into_inner()?)
    }
}

/// A column in the language of Parquet's schemas.
fn field((name, holds): (&str, Type)) -> String {
    match holds {
        Type::Text => format!("optional binary {name} (STRING);"),
        Type::Integer => format!("optional int64 {name};"),
        Type::Number => format!("optional double {name};"),
        Type::Texts => format!(
            "required group {name} (LIST) {{ repeated group list {{ required binary element (STRING); }} }}"
        ),
        Type::Map => format!(
            "required group {name} (MAP) {{ repeated group key_value {{ \
             required binary key (STRING); required binary value (STRING); }} }}"
        ),
    }
}
