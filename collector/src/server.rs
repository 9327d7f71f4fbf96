//! Serves files to this machine's browser, behind a random token.

use std::io::Cursor;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Method, Request, Response};

/// The token is in the address, so no other page may learn it as a referrer.
const HEADERS: [(&str, &str); 3] = [
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "private, no-cache"),
];

const NOT_FOUND: &[u8] = b"Not found. Use the address that perfolio printed.\n";

pub(crate) struct Server {
    listener: TcpListener,
    port: u16,
    token: String,
}

impl Server {
    /// Listens on loopback only; port 0 takes a free one. It starts no thread.
    pub(crate) fn bind(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}"))?;
        let port = listener.local_addr()?.port();
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|cause| anyhow!("cannot make a token: {cause}"))?;
        Ok(Self { listener, port, token: format!("{:032x}", u128::from_le_bytes(random)) })
    }

    /// The address of the site's front page.
    pub(crate) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Answers requests until the process ends. `find` gives the file at a relative path.
    pub(crate) fn serve(
        self,
        find: impl Fn(&str) -> Option<Arc<[u8]>> + Send + Sync + 'static,
    ) -> Result<()> {
        let http = tiny_http::Server::from_listener(self.listener, None)
            .map_err(|cause| anyhow!(cause))?;
        let find = Arc::new(find);
        loop {
            let request = http.recv().context("the server stopped")?;
            let (find, path) = (find.clone(), path(&request, &self.token).map(String::from));
            // A browser that stalls or leaves holds up nobody else. Without a thread, it gets an error.
            let _ = std::thread::Builder::new().spawn(move || {
                request.respond(match path.and_then(|path| Some((find(&path)?, path))) {
                    Some((bytes, path)) => response(200, media_type(&path), bytes),
                    None => response(404, media_type(".txt"), NOT_FOUND.into()),
                })
            });
        }
    }
}

/// The file that a request asks for, if it has the token.
fn path<'a>(request: &'a Request, token: &str) -> Option<&'a str> {
    let reads = matches!(request.method(), Method::Get | Method::Head);
    let url = request.url().split('?').next().filter(|_| reads)?;
    let (given, path) = url.strip_prefix('/')?.split_once('/')?;
    let differences = given.bytes().zip(token.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
    let path = if path.is_empty() { "index.html" } else { path };
    (given.len() == token.len() && differences == 0).then_some(path)
}

fn response(status: u16, media_type: &str, body: Arc<[u8]>) -> Response<Cursor<Arc<[u8]>>> {
    let headers = HEADERS.into_iter().chain([("Content-Type", media_type)]);
    let headers =
        headers.filter_map(|(name, value)| Header::from_bytes(name, value).ok()).collect();
    let length = body.len();
    // With a length rather than chunks, the page can show how far a download is.
    Response::new(status.into(), headers, Cursor::new(body), Some(length), None)
        .with_chunked_threshold(usize::MAX)
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("txt") => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}
