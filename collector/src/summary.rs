//! The few lines that end `record` and `import`.

use std::path::Path;

use perfolio_bundle::Bundle;

use crate::output::tell;

/// Tells what a bundle just written to `path` holds, its warnings, and the next command to type.
pub(crate) fn tell_written(bundle: Bundle, path: &Path) {
    tell(format_args!("Wrote {} run(s) to {}", bundle.runs().len(), path.display()));
}
