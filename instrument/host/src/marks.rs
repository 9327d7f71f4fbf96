//! Phase marks.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use perfolio_instrument_layout::v1;

/// A program sends the name as soon as it has connected.
const NAME_TIMEOUT: Duration = Duration::from_secs(2);

/// The phase marks of all recorded programs. Its descriptor is readable when one waits.
///
/// Dropping it releases every waiting program, and later marks return at once.
#[derive(Debug)]
pub struct Marks(UnixListener);

/// One mark. The thread that made it waits until this is dropped.
#[derive(Debug)]
pub struct Mark {
    /// The name that the program gave.
    pub name: String,
    _connection: UnixStream,
}

impl Marks {
    pub(crate) fn listen(path: &Path) -> io::Result<Self> {
        let listener = UnixListener::bind(path)?;
        listener.set_nonblocking(true)?;
        Ok(Self(listener))
    }

    /// The next mark, if one waits. After an error, drop this, or its program may wait for ever.
    pub fn take(&self) -> io::Result<Option<Mark>> {
        loop {
            let connection = match self.0.accept() {
                Ok((connection, _)) => connection,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
                Err(error) => return Err(error),
            };
            if let Ok(name) = read_name(&connection) {
                return Ok(Some(Mark { name, _connection: connection }));
            }
        }
    }
}

fn read_name(connection: &UnixStream) -> io::Result<String> {
    connection.set_read_timeout(Some(NAME_TIMEOUT))?;
    let mut name = Vec::new();
    connection.take(v1::MAX_NAME_BYTES as u64).read_to_end(&mut name)?;
    Ok(String::from_utf8_lossy(&name).into_owned())
}

impl AsFd for Marks {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
