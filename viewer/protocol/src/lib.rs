//! What Perfolio's page says to its worker, and what it keeps in its address.
//!
//! ```text
//! page to worker   [id, postcard of a Request, [attached blobs]]
//! worker to page   [id, postcard of Result<the query's Answer, String>, attached blob or nothing]
//!                  [PROGRESS_ID, bytes read so far]
//! ```
//!
//! Both ends are built together, so nothing here is frozen except what a [`Route`] holds.
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "fields are documented where their names do not say it all")]

mod document;
mod flame;
mod keys;
mod route;
mod share;
mod table;
mod views;

pub use document::*;
pub use flame::*;
pub use keys::{Key, ViewId};
pub use route::{Route, time_text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use share::*;
pub use table::*;
pub use views::*;

/// The id of the messages that tell how far a load has come.
pub const PROGRESS_ID: u32 = 0;

/// A question for the worker.
pub trait Query: Into<Request> {
    type Answer: Serialize + DeserializeOwned + Send + Sync + 'static;
}

/// Calls a macro with every query and its answer, so that the two ends cannot differ.
#[macro_export]
macro_rules! with_queries {
    ($callback:ident) => {
        $callback! {
            WarmUp => (),
            Load => Opened,
            GetChoices => Filters,
            GetStrip => Option<perfolio_analysis::view::Strip>,
            GetOverview => OverviewPage,
            GetNotices => Vec<String>,
            Reveal => String,
            Locate => Located,
            GetPicture => Picture,
            Describe => Described,
            CarryZoom => String,
            GetLegend => Vec<(String, u8)>,
            CountMatches => Result<MatchCount, String>,
            FindMatch => Option<String>,
            GetRows => Rows,
            FindRow => Option<u32>,
            ChooseRow => String,
            CopyTable => Result<String, String>,
            GetFunction => Option<FunctionDetail>,
            GetPass => Option<PassDetail>,
            GetSubject => Option<SubjectDetail>,
            GetSubjectPasses => Vec<String>,
            GetCallsites => CallsitePage,
            GetCounters => perfolio_analysis::CounterTable,
            GetTracks => Vec<perfolio_analysis::view::CounterTrack>,
            GetMetrics => Vec<perfolio_analysis::MetricRow>,
            GetSource => Option<SourcePage>,
            GetSourceProfile => Option<String>,
            GetCode => Option<perfolio_analysis::annotate::CodePage>,
            GetWaterfall => Option<Waterfall>,
            GetLanes => Option<Lanes>,
            GetBlocks => Vec<LaneBlocks>,
            GetDiff => DiffPage,
            GetTrend => TrendPage,
            GetSpread => Vec<(String, String)>,
            GetDisclosure => Disclosed,
            MakeLink => Result<SharedLink, String>,
            GetFormats => Vec<(String, String)>,
            GetSiteFiles => Vec<String>,
            MakeFile => String,
        }
    };
}

macro_rules! define_requests {
    ($($query:ident => $answer:ty,)*) => {
        /// Any query.
        #[derive(Serialize, Deserialize)]
        pub enum Request {
            $($query($query),)*
        }

        $(
            impl From<$query> for Request {
                fn from(query: $query) -> Self {
                    Self::$query(query)
                }
            }

            impl Query for $query {
                type Answer = $answer;
            }
        )*
    };
}
with_queries!(define_requests);

/// Derives what every message needs.
macro_rules! messages {
    ($($item:item)*) => {
        $(#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)] $item)*
    };
}
pub(crate) use messages;

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("every message has a known length")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    postcard::from_bytes(bytes)
        .map_err(|_| "The page and its worker are of different versions: reload the page.".into())
}
