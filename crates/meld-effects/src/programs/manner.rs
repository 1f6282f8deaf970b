//! Which programs keep what the files that they change have held.

use super::table::Invocation;
use crate::files::view::FileView;
use crate::work::ledger::Manner;

/// Their operands keep all that they hold.
const TOUCHING: [&str; 9] =
    ["touch", "mkfifo", "chmod", "chown", "chgrp", "chattr", "setfacl", "fallocate", "sponge"];
const EDITING_KINDS: [&str; 5] = ["mkdir", "patch", "codex-patch", "zip", "wrapper"];
const PACKING_KINDS: [&str; 3] = ["rsync", "tar", "zip"];
const SHOWING: [&str; 10] = ["cat", "bat", "batcat", "nl", "less", "more", "head", "tail", "sed", "gsed"];

/// Of a program that is not named here, each write and deletion destroys.
pub(super) fn manner(run: &Invocation<'_>, view: &FileView) -> Manner {
    let kind = run.entry.kind;
    // What git itself throws away is worked out from its status.
    let is_git = kind.starts_with("git") || kind == "gh";
    let edits = is_git
        || TOUCHING.contains(&run.name)
        || EDITING_KINDS.contains(&kind)
        || run.line.has("appends")
        || run.line.has("backs-up")
        || run.name == "tee" && has_option(run, 'a', "--append")
        || kind == "link" && !has_option(run, 'f', "--force")
        || spares_files(run);
    Manner {
        edits,
        moves: kind == "move"
            || PACKING_KINDS.contains(&kind) && run.line.has("consumes")
            || kind.ends_with("compress") && !run.line.has("keeps")
            || run.name.starts_with("trash"),
        shows: SHOWING.contains(&run.name) && !run.line.has("edit"),
        is_git,
        ..Manner::within(view)
    }
}

/// Whether a copy or a move leaves alone the files that are there.
fn spares_files(run: &Invocation<'_>) -> bool {
    let is_asked = match run.name {
        "cp" | "mv" => has_option(run, 'n', "--no-clobber") || has_option(run, '\n', "--update=none"),
        "rsync" => return has_option(run, '\n', "--ignore-existing"),
        _ => false,
    };
    // The last of these options counts.
    is_asked && !has_option(run, 'f', "--force") && !has_option(run, 'i', "--interactive")
}

/// For an option that the table leaves out, since it makes the other effects unsure. `-t` and `-S` end a cluster.
fn has_option(run: &Invocation<'_>, letter: char, long: &str) -> bool {
    run.words.iter().take_while(|word| *word != "--").any(|word| match word.strip_prefix('-') {
        Some(cluster) if !cluster.starts_with('-') => {
            cluster.chars().take_while(|other| !"tS".contains(*other)).any(|other| other == letter)
        }
        _ => word == long,
    })
}
