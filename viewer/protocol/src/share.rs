//! Links and exports.

use perfolio_analysis::Redaction;

use crate::Scope;

crate::messages! {
    /// What the open profiles would give away.
    pub struct GetDisclosure;

    /// Of each kind, a line that names the first few; empty when there is none.
    pub struct Disclosed {
        pub hosts: String,
        pub commands: String,
        pub paths: String,
        pub sources: String,
        pub code: String,
        /// Warnings of what the original files held and no copy will.
        pub dropped: Vec<String>,
    }

    pub struct MakeLink {
        /// The viewer's address.
        pub base: String,
        /// The view, as the fragment of a [`Route`](crate::Route).
        pub view: String,
        pub redaction: Redaction,
        pub max_chars: u32,
    }

    pub struct SharedLink {
        pub url: String,
        pub left_out: Option<String>,
        /// Whether it works on this machine only.
        pub is_local: bool,
    }

    /// The names of the foreign formats that have something to write.
    pub struct GetFormats(pub Scope);

    /// The names of the site's files that an HTML export needs attached, in order.
    pub struct GetSiteFiles;

    pub enum Format {
        Bundle,
        Html,
        Foreign(String),
    }

    /// Answers with a file's extension, and the file attached.
    pub struct MakeFile {
        pub format: Format,
        pub view: String,
        pub redaction: Redaction,
    }
}
