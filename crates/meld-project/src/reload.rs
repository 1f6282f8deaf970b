//! Reading rules again while someone may be saving them.
//!
//! A file that is saved in place is empty for a moment, and then holds only its start. Both may compile, without
//! their last prohibitions. So an edit counts only once it has come to rest.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use crate::disk::{folder_of, real_path};
use crate::inputs::Inputs;
use crate::{LoadError, Rules, load_trusted};

/// An edit is at rest when nothing has changed for this long, and no program has its file open for writing.
const QUIET: Duration = Duration::from_millis(100);
/// A file that was emptied this recently is taken to be on its way to new content.
const EMPTY_QUIET: Duration = Duration::from_secs(2);
/// A program that has not written for this long is not waited for.
const WRITER_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a read waits for rest before it fails.
const TIMEOUT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);

/// Gives the rules as they are now, and never as they are in the middle of a save.
pub struct Reloader {
    paths: Vec<PathBuf>,
    key_files: Vec<PathBuf>,
    last: Option<Snapshot>,
}

/// What a [`Reloader`] remembers of the last rules that it gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// See [`Rules::fingerprint`].
    pub fingerprint: u128,
    /// A hash of the real path of each file that had content.
    pub filled_files: BTreeSet<u64>,
}

impl Reloader {
    /// The arguments are those of [`load_trusted`], and what an earlier process has left of its [`Reloader::snapshot`].
    pub fn new(paths: &[PathBuf], key_files: &[PathBuf], last: Option<Snapshot>) -> Reloader {
        Reloader { paths: paths.to_vec(), key_files: key_files.to_vec(), last }
    }

    /// `None` until a read has succeeded.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.last.as_ref()
    }

    /// Reads the rules. After an edit it waits until that is at rest.
    ///
    /// # Errors
    ///
    /// As for [`load_trusted`], and when an edit does not come to rest, or has left a file empty.
    pub fn read(&mut self) -> Result<Rules, LoadError> {
        let start = Instant::now();
        let mut seen: Option<(Option<u128>, Instant)> = None;
        let mut was_at_rest = false;
        loop {
            let loaded = load_trusted(&self.paths, &self.key_files);
            let fingerprint = loaded.as_ref().ok().map(Rules::fingerprint);
            if fingerprint.is_some() && fingerprint == self.last.as_ref().map(|last| last.fingerprint) {
                return loaded;
            }
            let since = match seen {
                Some((earlier, since)) if earlier == fingerprint => since,
                _ => {
                    was_at_rest = false;
                    Instant::now()
                }
            };
            seen = Some((fingerprint, since));
            let busy = match loaded {
                // A writer may have finished between the last read and the look at its file. This read shows not.
                Ok(rules) if was_at_rest => return self.accept(rules),
                Ok(rules) => match self.activity(&rules, since.elapsed()) {
                    Activity::LongAgo => return self.accept(rules),
                    Activity::AtRest => {
                        was_at_rest = true;
                        continue;
                    }
                    Activity::Busy(path) => path,
                },
                // Some editors move the old file away before they write the new one.
                Err(error) if since.elapsed() >= QUIET => return Err(error),
                Err(error) => error.path().to_owned(),
            };
            if start.elapsed() >= TIMEOUT {
                return Err(LoadError::BeingWritten(busy));
            }
            sleep(POLL);
        }
    }

    /// `unchanged` is for how long reads have given these very rules.
    fn activity(&self, rules: &Rules, unchanged: Duration) -> Activity {
        let Inputs { files, folders } = Inputs::of(rules, &self.paths);
        let mut recent: Vec<&Path> = Vec::new();
        for path in files.iter().chain(&folders) {
            // An overlay that is missing may have been moved away just now.
            let Ok(file) = fs::metadata(path).or_else(|_| fs::metadata(folder_of(path))) else { continue };
            // A time from another machine's clock may lie ahead, so what has been seen here counts too.
            let age = file.modified().ok().and_then(|time| SystemTime::now().duration_since(time).ok());
            let age = age.unwrap_or_default().max(unchanged);
            let was_emptied = file.is_file() && file.len() == 0 && self.had_content(path);
            if age < QUIET || was_emptied && age < EMPTY_QUIET {
                return Activity::Busy(path.clone());
            }
            if age < WRITER_TIMEOUT && file.is_file() {
                recent.push(path);
            }
        }
        if recent.is_empty() {
            return Activity::LongAgo;
        }
        open_for_writing(&recent).map_or(Activity::AtRest, Activity::Busy)
    }

    fn had_content(&self, path: &Path) -> bool {
        self.last.as_ref().is_some_and(|last| last.filled_files.contains(&hash(path)))
    }

    /// A generator that fails leaves its file empty for good, which must not lift what the file forbade.
    fn accept(&mut self, rules: Rules) -> Result<Rules, LoadError> {
        let mut filled_files = BTreeSet::new();
        if let Rules::Sources(project) = &rules {
            for (id, source) in project.rule_base.sources.iter() {
                let Some(path) = project.path_of(id) else { continue };
                if !source.text().trim().is_empty() {
                    filled_files.insert(hash(path));
                } else if self.had_content(path) && project.diagnostics.iter().all(|it| it.span.file != id) {
                    return Err(LoadError::Emptied(path.to_owned()));
                }
            }
        }
        self.last = Some(Snapshot { fingerprint: rules.fingerprint(), filled_files });
        Ok(rules)
    }
}

enum Activity {
    Busy(PathBuf),
    AtRest,
    LongAgo,
}

fn hash(path: &Path) -> u64 {
    xxh3_64(real_path(path).as_os_str().as_encoded_bytes())
}

/// One of `paths` that a process has open for writing. Only Linux tells, and only of this user's processes.
fn open_for_writing(paths: &[&Path]) -> Option<PathBuf> {
    let real: Vec<PathBuf> = paths.iter().map(|path| real_path(path)).collect();
    let processes = fs::read_dir("/proc").ok()?.flatten();
    let descriptors = processes.filter_map(|process| fs::read_dir(process.path().join("fd")).ok()).flatten();
    descriptors.flatten().find_map(|descriptor| {
        let target = fs::read_link(descriptor.path()).ok()?;
        let position = real.iter().position(|path| *path == target)?;
        // The permissions of a descriptor's link are the mode in which it was opened.
        let is_writing = !descriptor.metadata().ok()?.permissions().readonly();
        is_writing.then(|| paths[position].to_owned())
    })
}
