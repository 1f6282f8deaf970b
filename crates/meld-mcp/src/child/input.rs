//! The way to the server, for the client's messages and for the proxy's own requests.

use std::collections::HashMap;
use std::io::{self, Write};
use std::process::ChildStdin;
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use crate::lock;
use crate::lookup::{Ask, OwnRequest};

pub(super) struct Input {
    pipe: Mutex<Option<ChildStdin>>,
    /// Who waits for the answer to each of the proxy's own requests.
    waiting: Mutex<HashMap<String, Sender<Vec<u8>>>>,
}

impl Input {
    pub(super) fn new(pipe: ChildStdin) -> Input {
        Input { pipe: Mutex::new(Some(pipe)), waiting: Mutex::default() }
    }

    pub(super) fn close(&self) {
        *lock(&self.pipe) = None;
    }

    pub(super) fn send(&self, message: String) -> io::Result<()> {
        lock(&self.pipe).as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all((message + "\n").as_bytes())
    }

    /// Hands over the answer to one of the proxy's own requests, unless it comes too late.
    pub(super) fn deliver(&self, key: &str, answer: Vec<u8>) {
        if let Some(waiter) = lock(&self.waiting).remove(key) {
            let _ = waiter.send(answer);
        }
    }

    /// No answer can come any more.
    pub(super) fn end_waits(&self) {
        lock(&self.waiting).clear();
    }
}

impl Ask for Input {
    fn ask(&self, OwnRequest { key, text }: OwnRequest, time_left: Duration) -> Option<Vec<u8>> {
        let (sender, receiver) = mpsc::channel();
        lock(&self.waiting).insert(key.clone(), sender);
        let answer = self.send(text).ok().and_then(|()| receiver.recv_timeout(time_left).ok());
        lock(&self.waiting).remove(&key);
        answer
    }
}
