//! The host's own process, where the system shows it. Only Linux does.

use std::path::{Path, PathBuf};

/// A hook's line runs in a shell, which may have started one more.
const MAX_SHELLS: usize = 3;

pub(crate) struct Process {
    folder: PathBuf,
    /// Its command line.
    pub(crate) words: Vec<String>,
}

impl Process {
    /// The nearest one above this that is no shell.
    pub(crate) fn host() -> Option<Process> {
        let mut folder = PathBuf::from("/proc/self");
        for _ in 0..=MAX_SHELLS {
            let status = std::fs::read_to_string(folder.join("stat")).ok()?;
            // The program's name, in brackets, is followed by its state and its parent.
            folder = Path::new("/proc").join(status.rsplit_once(')')?.1.split_whitespace().nth(1)?);
            let line = std::fs::read_to_string(folder.join("cmdline")).ok()?;
            let words: Vec<String> = line.split_terminator('\0').map(str::to_owned).collect();
            if !["sh", "bash", "dash"]
                .iter()
                .any(|shell| words.first().is_some_and(|word| Path::new(word).ends_with(shell)))
            {
                return Some(Process { folder, words });
            }
        }
        None
    }

    /// Whether both its input and its output are a terminal.
    pub(crate) fn has_terminal(&self) -> bool {
        ["fd/0", "fd/1"].into_iter().all(|stream| {
            let target = std::fs::read_link(self.folder.join(stream)).unwrap_or_default();
            target.starts_with("/dev/pts") || target.to_string_lossy().starts_with("/dev/tty")
        })
    }
}
