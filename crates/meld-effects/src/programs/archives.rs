//! Packing and unpacking. Archives are not opened, so what they hold is unknown.

use std::borrow::Cow;

use super::copy::is_excluded;
use super::table::Invocation;
use crate::effect::Access;
use crate::files::view::{FileView, Kind};
use crate::limit::Step;
use crate::shell::state::Shell;
use crate::text::{below, join};
use crate::tracer::Tracer;

/// Rewrites `tar czf a b` as `tar -c -z -f a b`.
pub(super) fn with_dashes<'a>(kind: &str, words: &'a [String]) -> Cow<'a, [String]> {
    let Some((letters, rest)) =
        words.split_first().filter(|(first, _)| kind == "tar" && !first.starts_with('-'))
    else {
        return words.into();
    };
    let (mut rewritten, mut rest) = (Vec::new(), rest.iter().cloned());
    for letter in letters.chars() {
        rewritten.push(format!("-{letter}"));
        rewritten.extend("fCTXIbHgFLVKN".contains(letter).then(|| rest.next()).flatten());
    }
    rewritten.into_iter().chain(rest).collect()
}

impl Tracer<'_> {
    pub(super) fn archive(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step {
        let (line, kind) = (&run.line, run.entry.kind);
        if kind.ends_with("compress") {
            return line.operands.iter().try_for_each(|path| self.compress(shell, run, path));
        }
        // After `zip -x` come patterns, and no more files.
        let excluding = line.given.iter().find(|given| given.0 == "exclude" && kind != "tar");
        let (operands, patterns) =
            line.operands.split_at(excluding.map_or(line.operands.len(), |given| given.2));
        let (archive, first) = if kind == "tar" {
            (line.value("archive"), 0)
        } else {
            (operands.first().map(String::as_str), 1)
        };
        let packs = kind == "zip" || line.has("packs") || line.has("appends");
        let role = if line.has("appends") {
            "edit"
        } else if packs {
            "write"
        } else {
            "read"
        };
        archive.iter().try_for_each(|path| self.operand(shell, role, path, false))?;

        // Each `-C` of tar counts for the operands after it.
        let base = shell.view.clone();
        let view_at = |position: usize| {
            let folders =
                line.given.iter().filter(|given| given.0 == "into" && (given.2 <= position || !packs));
            folders.fold(base.clone(), |view, given| view.within(&given.1))
        };
        let members = operands.iter().enumerate().skip(first);
        if packs {
            let excluded: Vec<&str> =
                line.values("exclude").chain(patterns.iter().map(String::as_str)).collect();
            // Tar's `--exclude` counts only for the operands after it, and `strict` options narrow what it matches.
            let is_late =
                |given: &(&str, String, usize)| kind == "tar" && given.0 == "exclude" && given.2 > 0;
            let excluded =
                if line.given.iter().any(is_late) || line.has("strict") { Vec::new() } else { excluded };
            for (position, member) in members {
                self.pack(&mut view_at(position), run, member, &excluded)?;
            }
            return if line.has("listed") { self.emit_file(Access::Read, None) } else { Ok(()) };
        }
        if line.has("dry") || kind == "tar" && !line.has("unpacks") || archive.is_none() && kind != "tar" {
            return Ok(());
        }
        let view = view_at(usize::MAX);
        for (_, member) in members.clone() {
            self.tree(&view, Access::Write, member, false)?;
        }
        if line.has("anywhere") {
            self.emit_file(Access::Write, None)?;
        }
        self.unpack(&view, ".")?;
        view.cwd.into_iter().for_each(|folder| _ = shell.view.make_folder(&folder));
        Ok(())
    }

    fn pack(&mut self, view: &mut FileView, run: &Invocation<'_>, member: &str, excluded: &[&str]) -> Step {
        let Some(top) = self.named(view, Access::Read, member)? else { return Ok(()) };
        let is_zip = run.entry.kind == "zip";
        if !is_zip || run.line.has("deep") {
            self.walk(view, &top, is_zip || run.line.has("follow"), &mut |tracer, entry| {
                let path = join(member, below(&top, entry.path).unwrap_or(entry.name));
                let path = path.trim_start_matches("./");
                // Zip matches whole paths only.
                let is_left_out = match is_zip {
                    true => {
                        excluded.iter().any(|pattern| crate::files::pattern::matches(pattern, path))
                            && entry.kind == Kind::File
                    }
                    false => is_excluded(excluded, path),
                };
                if entry.kind == Kind::File && !is_left_out {
                    tracer.emit_file(Access::Read, Some(entry.real))?;
                }
                Ok(!is_left_out)
            })?;
        }
        if run.line.has("consumes") { self.remove(view, member) } else { Ok(()) }
    }

    /// Files of unknown names appear in `folder`. That is in doubt, unless the folder is a temporary one.
    pub(super) fn unpack(&mut self, view: &FileView, folder: &str) -> Step {
        let Some(folder) = self.named(view, Access::Write, folder)? else { return Ok(()) };
        let holds_project = below(&folder, &self.environment.root).is_some();
        let is_scratch = self.environment.locate(&folder).temporary && !holds_project;
        if is_scratch { Ok(()) } else { self.emit_file(Access::Write, None) }
    }

    fn compress(&mut self, shell: &mut Shell, run: &Invocation<'_>, path: &str) -> Step {
        let (line, is_deep) = (&run.line, run.line.has("deep"));
        self.operand(shell, "read", path, is_deep)?;
        if line.has("dry") || path == "-" {
            return Ok(());
        }
        let results = match run.entry.kind == "decompress" || line.has("unpacks") {
            true => unpacked_names(path, line.value("ending")),
            false => vec![format!("{path}{}", line.value("ending").unwrap_or(run.entry.operands))],
        };
        // Each file below a folder gets a new name.
        if is_deep && shell.view.is_folder(path) {
            self.emit_file(Access::Write, None)?;
        }
        for result in &results {
            self.operand(shell, "write", if shell.view.is_folder(path) { path } else { result }, is_deep)?;
        }
        if let Some(from) = shell.view.resolve(path, false).filter(|_| !line.has("keeps")) {
            let results = results.iter().filter_map(|result| shell.view.resolve(result, false));
            results.for_each(|to| self.enter_move(&from, &to));
        }
        if line.has("keeps") { Ok(()) } else { self.operand(shell, "delete", path, is_deep) }
    }
}

/// The names that a compressed file may get back. `ending` is one that an option gave.
fn unpacked_names(path: &str, ending: Option<&str>) -> Vec<String> {
    if let Some(stem) = ending.and_then(|ending| path.strip_suffix(ending)) {
        return vec![stem.to_owned()];
    }
    let (stem, extension) = path.rsplit_once('.').unwrap_or((path, ""));
    match extension.to_ascii_lowercase().as_str() {
        "gz" | "z" | "bz" | "bz2" | "xz" | "lzma" | "lz" | "lz4" | "zst" | "br" => vec![stem.to_owned()],
        "tgz" | "taz" | "tbz" | "tbz2" | "txz" | "tlz" | "tzst" => vec![format!("{stem}.tar")],
        // The program may know this ending. Or gzip unpacks `NAME.gz` for `NAME`, and bzip2 makes up a name.
        _ => vec![stem.to_owned(), path.to_owned(), format!("{path}.out")],
    }
}
