//! A queue between two threads that holds a limited number of bytes.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Condvar, PoisonError};
use std::time::Duration;

use crate::shared::Shared;

pub(super) struct Sender<T> {
    items: mpsc::Sender<(T, usize)>,
    level: Arc<Level>,
}

pub(super) struct Receiver<T> {
    items: mpsc::Receiver<(T, usize)>,
    level: Arc<Level>,
}

struct Level {
    limit_bytes: usize,
    /// The bytes in the queue; `None` once the receiver is gone.
    bytes: Shared<Option<usize>>,
    has_room: Condvar,
}

/// The queue takes items until it holds `limit_bytes`, so its last item may pass that.
pub(super) fn queue<T>(limit_bytes: usize) -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = mpsc::channel();
    let level =
        Arc::new(Level { limit_bytes, bytes: Shared::new(Some(0)), has_room: Condvar::new() });
    (Sender { items: sender, level: Arc::clone(&level) }, Receiver { items: receiver, level })
}

impl<T> Sender<T> {
    /// Waits for room, and tells whether the receiver is still there.
    pub(super) fn send(&self, item: T, item_bytes: usize) -> bool {
        let Level { limit_bytes, bytes, has_room } = &*self.level;
        let is_full = |bytes: &mut Option<usize>| *bytes >= Some(*limit_bytes);
        let waited = has_room.wait_while(bytes.lock(), is_full);
        if let Some(bytes) = waited.unwrap_or_else(PoisonError::into_inner).as_mut() {
            *bytes += item_bytes;
        }
        self.items.send((item, item_bytes)).is_ok()
    }
}

impl<T> Receiver<T> {
    /// `None` once the sender is gone and the queue is empty.
    pub(super) fn receive(&self) -> Option<T> {
        Some(self.taken(self.items.recv().ok()?))
    }

    pub(super) fn receive_within(&self, limit: Duration) -> Result<T, RecvTimeoutError> {
        Ok(self.taken(self.items.recv_timeout(limit)?))
    }

    fn taken(&self, (item, item_bytes): (T, usize)) -> T {
        if let Some(bytes) = self.level.bytes.lock().as_mut() {
            if *bytes >= self.level.limit_bytes {
                self.level.has_room.notify_one();
            }
            *bytes -= item_bytes;
        }
        item
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        *self.level.bytes.lock() = None;
        self.level.has_room.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sender_waits_for_room_and_not_for_a_receiver_that_is_gone() {
        let (sender, receiver) = queue(100);
        let sending = std::thread::spawn(move || (0..).find(|item| !sender.send(*item, 60)));
        for expected in 0..1000 {
            assert_eq!(receiver.receive(), Some(expected));
            assert!(*receiver.level.bytes.lock() <= Some(120));
        }
        drop(receiver);
        assert!(sending.join().unwrap() >= Some(1000));
    }
}
