//! A file of pruned records, in JSON Lines. The first line says which they are, and the others are as in an export.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::verify::{Verification, Verifier};
use crate::error::{Error, ErrorKind, Result};
use crate::head::{ChainFault, Head};
use crate::store::Link;

const VERSION: u32 = 1;
/// Far more than any version has written in one record.
const MAX_LINE_BYTES: u64 = 256 << 20;
const HASH_KEY: &str = ",\"hash\":\"";

#[derive(Serialize, Deserialize)]
struct Header {
    meld_archive: u32,
    /// The head before the first record.
    start: Head,
    /// That of the last, so that a file that is cut short shows it.
    head: Head,
}

fn cannot(verb: &str, path: &Path, cause: impl Display) -> Error {
    Error::new(ErrorKind::Archive, format!("cannot {verb} the archive `{}`: {cause}", path.display()))
}

/// Writes a draft, which gets the archive's name only once it is whole and on the disk.
pub(super) struct ArchiveWriter<'a> {
    path: &'a Path,
    draft: BufWriter<NamedTempFile>,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl<'a> ArchiveWriter<'a> {
    pub(super) fn create(path: &'a Path, start: &Head, head: &Head) -> Result<ArchiveWriter<'a>> {
        if path.symlink_metadata().is_ok() {
            return Err(cannot("write", path, "it exists already"));
        }
        let draft =
            NamedTempFile::new_in(folder_of(path)).map_err(|error| cannot("write", path, error.kind()))?;
        let mut writer = ArchiveWriter { path, draft: BufWriter::new(draft) };
        let header = Header { meld_archive: VERSION, start: start.clone(), head: head.clone() };
        meld_json::write_line(&mut writer.draft, &header)
            .map_err(|error| cannot("write", path, error.kind()))?;
        Ok(writer)
    }

    /// The body's very bytes are kept, since they are what is hashed.
    pub(super) fn write(&mut self, link: &Link) -> Result<()> {
        let (fields, hash) =
            (link.body.strip_suffix('}').unwrap_or(&link.body), link.hash.as_deref().unwrap_or_default());
        writeln!(self.draft, "{fields}{HASH_KEY}{hash}\"}}")
            .map_err(|error| cannot("write", self.path, error.kind()))
    }

    pub(super) fn finish(self) -> Result<()> {
        let written = self.draft.into_inner().map_err(|error| error.into_error()).and_then(|draft| {
            draft.as_file().sync_all()?;
            draft.persist_noclobber(self.path)?;
            // Elsewhere a folder cannot be opened, or flushed.
            if cfg!(unix) { File::open(folder_of(self.path))?.sync_all() } else { Ok(()) }
        });
        written.map_err(|error| cannot("write", self.path, error.kind()))
    }
}

struct ArchiveReader<'a> {
    path: &'a Path,
    input: BufReader<File>,
}

impl<'a> ArchiveReader<'a> {
    fn open(path: &'a Path) -> Result<(Header, ArchiveReader<'a>)> {
        let file = File::open(path).map_err(|error| cannot("read", path, error.kind()))?;
        let mut reader = ArchiveReader { path, input: BufReader::new(file) };
        let line = reader.next_line()?.unwrap_or_default();
        match serde_json::from_str::<Header>(line.trim_start_matches('\u{feff}')) {
            Ok(header) if header.meld_archive == VERSION => Ok((header, reader)),
            Ok(_) => Err(cannot("read", path, "a later version of MELD wrote it")),
            Err(_) => Err(cannot(
                "read",
                path,
                "its first line is not one that `meldc audit prune` writes, in UTF-8",
            )),
        }
    }

    /// The next that is not blank.
    fn next_line(&mut self) -> Result<Option<String>> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            let read = self.input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
            if read.map_err(|error| cannot("read", self.path, error.kind()))? == 0 {
                return Ok(None);
            }
        }
        Ok(Some(String::from_utf8_lossy(line.trim_ascii()).into_owned()))
    }
}

fn link_of(line: &str) -> Option<Link> {
    #[derive(Deserialize)]
    struct Numbered {
        number: u64,
    }
    let (fields, hash) = line.strip_suffix("\"}")?.rsplit_once(HASH_KEY)?;
    let number = serde_json::from_str::<Numbered>(line).ok()?.number;
    Some(Link { number, body: format!("{fields}}}"), hash: Some(hash.to_owned()), is_intact: true })
}

/// Checks archives as one chain, in whatever order they are named.
pub fn verify_archives(paths: &[PathBuf], earlier: Option<&Head>) -> Result<Verification> {
    // Years of archives may be more than can be open at once.
    let headers = paths.iter().map(|path| Ok((ArchiveReader::open(path)?.0, path)));
    let mut archives = headers.collect::<Result<Vec<(Header, &PathBuf)>>>()?;
    archives.sort_by_key(|(header, _)| (header.start.number, header.head.number));
    let mut last_start = archives.first().map(|(header, _)| header.start.clone()).unwrap_or_default();
    let mut verifier = Verifier::new(last_start.clone(), earlier);
    for (_, path) in archives {
        let (header, mut reader) = ArchiveReader::open(path)?;
        // A pruning that was killed may have left its archive. The next one then starts at the same record.
        if header.start == last_start {
            verifier.head = last_start;
        }
        last_start = header.start;
        while let Some(line) = reader.next_line()? {
            let Some(link) = link_of(&line) else {
                verifier.fault.get_or_insert(ChainFault::Changed(verifier.head.number + 1));
                break;
            };
            if verifier.follow(&link, &header.head).is_break() {
                break;
            }
        }
        verifier.expect(header.head.number);
        if verifier.fault.is_some() {
            break;
        }
    }
    Ok(verifier.finish())
}
