//! Every reader with its seed files, and what must hold for any input. The fuzz targets share it.

use std::io::{Read, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::{DeflateDecoder, GzDecoder};
use flate2::write::DeflateEncoder;
use perfolio_analysis::{DEFAULT_LAZY_THRESHOLD, Report, Selection, Session};
use perfolio_bundle::{Bundle, Effort, FORMAT_VERSION, MAGIC};
use perfolio_formats::{Export, Importer, export};

/// The fuzz target, the origin of its runs, and its files under `tests/fixtures`.
pub(crate) const READERS: &[(&str, &str, &[&str])] = &[
    (
        "bundle",
        "",
        &[
            "written/devtools.trace.json",
            "seed-tools/wyvern-quirks.csv",
            "seed-tools/noir-accents.beta26.json",
            "real/intervals.perfstat.csv",
            "real/flat.perf.txt",
        ],
    ),
    (
        "folded",
        "folded stacks",
        &[
            "everyday/comments.folded",
            "everyday/two-columns.folded",
            "everyday/utf16-crlf.folded",
            "everyday/semicolon-in-type.folded",
            "everyday/huge-counts.folded",
        ],
    ),
    (
        "perf_script",
        "perf script",
        &[
            "everyday/spaces.perf.txt",
            "real/chains-srcline.perf.txt",
            "real/chains-bare.perf.txt",
            "real/flat.perf.txt",
            "real/flat-untimed.perf.txt",
        ],
    ),
    (
        "chrome",
        "Chrome trace",
        &[
            "everyday/clang19-async.trace.json",
            "real/clang.trace.json",
            "everyday/unterminated.trace.json",
            "everyday/equal-spans.trace.json",
            "written/devtools.trace.json",
        ],
    ),
    (
        "pprof",
        "pprof",
        &["everyday/default-type.pb.gz", "real/go-heap.pb.gz", "real/go-labels.pb.gz"],
    ),
    (
        "speedscope",
        "speedscope JSON",
        &["written/two-kinds.speedscope.json", "real/py-spy.speedscope.json"],
    ),
    (
        "valgrind",
        "Callgrind or Cachegrind profile",
        &["real/cachegrind.out", "real/callgrind.out", "real/callgrind-parts.out"],
    ),
    ("cprofile", "Python cProfile", &["real/cprofile.prof"]),
    ("cpuprofile", "V8 CPU profile", &["everyday/negative-delta.cpuprofile"]),
    (
        "perf_stat",
        "perf stat",
        &[
            "everyday/decimal-comma.perfstat.csv",
            "real/intervals.perfstat.csv",
            "real/intervals.perfstat.json",
            "real/per-core.perfstat.csv",
            "real/repeated.perfstat.csv",
        ],
    ),
    (
        "perf_stat_table",
        "perf stat table",
        &["real/tables.perfstat.txt", "real/intervals.perfstat.txt", "real/locales.perfstat.txt"],
    ),
    (
        "noir",
        "Noir artifact",
        &[
            "seed-tools/noir-accents.beta26.json",
            "seed-tools/noir-accents.beta3.json",
            "seed-tools/noir-ledger.beta26.json",
        ],
    ),
    ("noir_gates", "Noir gates report", &["written/noir-accents.gates.json"]),
    ("joule_json", "joule-profiler JSON", &["seed-tools/joule-procfs.json"]),
    ("joule_csv", "joule-profiler CSV", &["seed-tools/joule-procfs.csv"]),
    ("wyvern", "Wyvern CSV", &["seed-tools/wyvern-quirks.csv", "seed-tools/wyvern-threshold.csv"]),
    ("cranelift", "Cranelift pass timing", &["seed-tools/cranelift-table.txt"]),
    (
        "miden",
        "Miden op histogram",
        &["seed-tools/miden-op-histogram-proc", "seed-tools/miden-op-histogram-global"],
    ),
    (
        "llvm",
        "LLVM pass timing",
        &["everyday/no-system-column.time-passes.txt", "real/opt.time-passes.txt"],
    ),
    (
        "rustc",
        "rustc pass timing",
        &["everyday/nested.rustc-time-passes.txt", "real/rustc-json.time-passes.txt"],
    ),
    ("ninja", "ninja log", &["real/two-builds.ninja_log", "real/rewritten.ninja_log"]),
    ("gecko", "Firefox Profiler JSON", &["written/sp1.json", "real/samply.json"]),
    ("self_profile", "rustc self-profile", &["real/rustc-empty.mm_profdata"]),
    ("gcc", "GCC time report", &["real/gcc.time-report.txt"]),
];

/// Parts the fields of a seed that stands for a file with compressed or checksummed parts.
const SEPARATOR: &[u8] = b"\xff<part>\xff";

/// A fixture with its compression and checksums off, so that a change reaches what lies beneath.
pub(crate) fn seed(reader: &str, file: &Path) -> Vec<u8> {
    let bytes = std::fs::read(file).expect("the fixture exists");
    match reader {
        "pprof" => drain(GzDecoder::new(&bytes[..])),
        "bundle" => {
            let mut importer = Importer::new();
            importer.add("seed", &bytes[..]).expect("the fixture is sound");
            let stored =
                importer.finish().expect("it fits").to_bytes(Effort::Quick).expect("it encodes");
            let (mut rest, mut sections) = (&stored[MAGIC.len() + 4..], Vec::new());
            while let Some((header, after)) = rest.split_first_chunk::<16>() {
                let (content, after) =
                    after.split_at(u32::from_le_bytes(header.as_chunks().0[1]) as usize);
                sections.push([&header[..4], &drain(DeflateDecoder::new(content))].concat());
                rest = after;
            }
            sections.join(SEPARATOR)
        }
        "noir" => {
            let artifact: serde_json::Value = serde_json::from_slice(&bytes).expect("it is JSON");
            let decode = |field: &str| {
                STANDARD
                    .decode(artifact[field].as_str().expect("it is text"))
                    .expect("it is base64")
            };
            let (bytecode, symbols) = (
                drain(GzDecoder::new(&decode("bytecode")[..])),
                drain(DeflateDecoder::new(&decode("debug_symbols")[..])),
            );
            [bytecode, symbols, artifact["file_map"].to_string().into_bytes()].join(SEPARATOR)
        }
        _ => bytes,
    }
}

/// The file that a seed, changed or not, stands for.
pub(crate) fn file(reader: &str, seed: &[u8]) -> Vec<u8> {
    let ends = memchr::memmem::find_iter(seed, SEPARATOR).chain([seed.len()]);
    let parts: Vec<&[u8]> = ends
        .scan(0, |start, end| Some(&seed[std::mem::replace(start, end + SEPARATOR.len())..end]))
        .collect();
    match (reader, &parts[..]) {
        ("bundle", _) => {
            let mut file = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat();
            for (tag, content) in parts.iter().filter_map(|part| part.split_first_chunk::<4>()) {
                let stored = deflate(content);
                let header = [
                    *tag,
                    (stored.len() as u32).to_le_bytes(),
                    (content.len() as u32).to_le_bytes(),
                ]
                .concat();
                let mut checksum = flate2::Crc::new();
                checksum.update(&[&header[..], &stored].concat());
                file.extend([&header[..], &checksum.sum().to_le_bytes(), &stored].concat());
            }
            file
        }
        ("noir", [bytecode, symbols, files]) => {
            let (bytecode, symbols) =
                (STANDARD.encode(bytecode), STANDARD.encode(deflate(symbols)));
            [
                format!(r#"{{"bytecode":"{bytecode}","debug_symbols":"{symbols}","file_map":"#)
                    .as_bytes(),
                files,
                b"}",
            ]
            .concat()
        }
        _ => seed.to_vec(),
    }
}

fn drain(mut source: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).expect("it decompresses");
    bytes
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes).expect("memory takes it");
    encoder.finish().expect("memory takes it")
}

/// Imports a file. If it is refused, the error must name it; if it is read, the bundle must
/// survive being stored, reported on and exported. Returns the format that it was taken for.
pub(crate) fn exercise(file: &[u8]) -> Option<String> {
    let mut importer = Importer::new();
    let bundle = match importer.add("input", file).and_then(|()| importer.finish()) {
        Ok(bundle) => bundle,
        Err(error) => {
            assert!(error.to_string().starts_with("input: "));
            return error.format.map(str::to_owned);
        }
    };
    let stored = bundle.to_bytes(Effort::Quick).expect("a bundle encodes");
    assert_eq!(Bundle::from_bytes(&stored).expect("a bundle decodes"), bundle);
    let (session, all) = (Session::new(bundle), Selection::default());
    serde_json::to_vec(&Report::new(&session, &all, DEFAULT_LAZY_THRESHOLD))
        .expect("a report is JSON");
    // One format for each input keeps a run quick, and many inputs reach them all.
    let (format, mut written) = (Export::ALL[file.len() % Export::ALL.len()], Vec::new());
    if export(format, perfolio_formats::Request::new(&session, &all), &mut written).is_ok()
        && format.extension().ends_with("json")
    {
        serde_json::from_slice::<serde::de::IgnoredAny>(&written).expect("the export is JSON");
    }
    session.bundle().runs().first().map(|run| run.info.origin.clone())
}
