//! In Claude Code's shell `grep` is a function that runs ugrep with `--ignore-files`. For some options it runs
//! the system's `grep`, which opens ignored files too. So only what is known to reach ugrep counts here.

use crate::text::has_gap;

const FLAGS: &str = "rRnilLvwxEFGPIHhocsqe0123456789ABCm";
const OPTIONS: [&str; 16] = [
    "--recursive",
    "--line-number",
    "--ignore-case",
    "--files-with-matches",
    "--word-regexp",
    "--extended-regexp",
    "--fixed-strings",
    "--only-matching",
    "--count",
    "--no-messages",
    "--with-filename",
    "--no-filename",
    "--color",
    "--include",
    "--exclude",
    "--exclude-dir",
];

/// Whether this command surely leaves out what a `.gitignore` names.
pub(super) fn leaves_out_ignored(words: &[String]) -> bool {
    let [name, arguments @ ..] = words else { return false };
    name == "grep" && arguments.iter().all(|word| !has_gap(word) && is_plain(word))
}

fn is_plain(word: &str) -> bool {
    if word.starts_with("--") {
        let (option, value) = word.split_once('=').unwrap_or((word, ""));
        return OPTIONS.contains(&option) && !value.contains(['!', '^']);
    }
    word.strip_prefix('-').is_none_or(|letters| letters.chars().all(|letter| FLAGS.contains(letter)))
}
