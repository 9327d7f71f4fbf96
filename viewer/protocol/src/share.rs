//! Links and exports.

use perfolio_analysis::{Disclosure, Redaction};

crate::messages! {
    /// What the open profiles would give away.
    pub struct GetDisclosure;

    pub struct Disclosed {
        pub details: Disclosure,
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
        /// Why the receiver will not see this view.
        pub warnings: Vec<String>,
        /// Whether it works on this machine only.
        pub is_local: bool,
    }

    /// For a view, the foreign formats that have something to write: each one's name, and what it
    /// leaves out.
    pub struct GetFormats(pub String);

    /// The names of the site's files that an HTML export needs attached, in order.
    pub struct GetSiteFiles;

    pub enum Format {
        Bundle,
        Html(Redaction),
        Foreign(String),
    }

    /// Answers with a file's extension, and the file attached.
    pub struct MakeFile {
        pub format: Format,
        pub view: String,
    }
}
