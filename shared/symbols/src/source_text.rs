//! Embedding the source files that frames point into.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use perfolio_bundle::{Builder, Run};

use crate::contents::open_regular;

const MAX_FILE_BYTES: u64 = 8 << 20;

/// Adds the text of the files that the frames of `builder` name, and says in `run` how many were
/// left out.
pub fn embed_sources(builder: &mut Builder, run: &mut Run) {
    let mut last_lines = BTreeMap::new();
    for frame in builder.tables().frames() {
        if let (Some(file), Some(line)) = (frame.file, frame.line) {
            let last = last_lines.entry(file).or_insert(line);
            *last = line.max(*last);
        }
    }
    let (wanted, mut embedded) = (last_lines.len(), 0);
    for (file, last_line) in last_lines {
        let path = builder.tables().string(file).to_owned();
        // A file that lacks a sampled line is not the one that was compiled.
        if let Some(text) =
            read(Path::new(&path)).filter(|text| text.lines().count() >= last_line as usize)
        {
            builder.source(&path, text);
            embedded += 1;
        }
    }
    if wanted == 0 {
        run.warn("No sources were embedded: no frame has a file and a line. Build with debug information (-g).");
    } else if embedded < wanted {
        run.inform(format!("{embedded} of {wanted} source files are embedded; the others are missing here, changed or over 8 MiB."));
    }
}

fn read(path: &Path) -> Option<String> {
    let file = open_regular(path).ok()?;
    let found = file.metadata().ok().filter(|found| found.len() <= MAX_FILE_BYTES)?;
    let mut bytes = Vec::new();
    file.take(found.len()).read_to_end(&mut bytes).ok()?;
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
}
