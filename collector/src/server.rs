//! Serves a fixed set of files to this machine's browser, behind a random token.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Method, Request, Response};

use crate::site::Files;

/// The token is in the address, so no other page may learn it as a referrer.
const HEADERS: [(&str, &str); 3] = [
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "private, no-cache"),
];

pub(crate) struct Server {
    http: tiny_http::Server,
    port: u16,
    token: String,
}

impl Server {
    /// Listens on loopback only; port 0 takes a free one.
    pub(crate) fn bind(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}"))?;
        let port = listener.local_addr()?.port();
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|cause| anyhow!("cannot make a token: {cause}"))?;
        let http =
            tiny_http::Server::from_listener(listener, None).map_err(|cause| anyhow!(cause))?;
        Ok(Self { http, port, token: format!("{:032x}", u128::from_le_bytes(random)) })
    }

    /// The address of the site's front page.
    pub(crate) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Answers requests until the process ends.
    pub(crate) fn serve(self, files: Files) -> Result<()> {
        let files: BTreeMap<String, Arc<[u8]>> =
            files.into_iter().map(|(path, bytes)| (path, bytes.into())).collect();
        loop {
            let request = self.http.recv().context("the server stopped")?;
            let found = self.path(&request).and_then(|path| files.get_key_value(path));
            let response = match found {
                Some((path, bytes)) => response(200, media_type(path), bytes.clone()),
                None => response(
                    404,
                    media_type(".txt"),
                    b"Not found. Use the address that perfolio printed.\n"[..].into(),
                ),
            };
            // A browser that stalls or leaves holds up nobody else.
            std::thread::spawn(move || request.respond(response));
        }
    }

    fn path<'a>(&self, request: &'a Request) -> Option<&'a str> {
        let url = request
            .url()
            .split('?')
            .next()
            .filter(|_| matches!(request.method(), Method::Get | Method::Head))?;
        let (token, path) = url.strip_prefix('/')?.split_once('/')?;
        let differences =
            token.bytes().zip(self.token.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
        (token.len() == self.token.len() && differences == 0).then_some(if path.is_empty() {
            "index.html"
        } else {
            path
        })
    }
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
