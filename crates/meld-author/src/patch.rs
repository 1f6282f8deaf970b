//! An edit of a file, as a unified diff that `git apply` and `patch -p1` take.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

const BYTE_ORDER_MARK: &str = "\u{feff}";
/// So many unchanged lines stand around each change.
const CONTEXT: usize = 3;
/// After this the diff is still right, but may be longer than it need be.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// The patch that gives the file at `path`, which holds `saved`, the text `edited`. It is empty if nothing changes.
///
/// A browser's editor knows neither line ends nor a byte order mark. So the file keeps its mark, a line that stays keeps
/// its end, and a new line gets that of the file's first.
pub fn patch(path: &[u8], saved: &str, edited: &str) -> String {
    let lines = compare(saved, edited);
    let hunks = hunks(&lines);
    if hunks.is_empty() {
        return String::new();
    }
    // With a `diff --git` line, git would skip the patch in silence anywhere but at the top of a repository.
    let mut patch = format!("--- {}\n+++ {}\n", header("a/", path), header("b/", path));
    let count = |lines: &[Line], other: char| lines.iter().filter(|(sign, _)| *sign != other).count();
    let (mut old_before, mut new_before, mut counted) = (0, 0, 0);
    for hunk in hunks {
        old_before += count(&lines[counted..hunk.start], '+');
        new_before += count(&lines[counted..hunk.start], '-');
        counted = hunk.start;
        let (old, new) = (count(&lines[hunk.clone()], '+'), count(&lines[hunk.clone()], '-'));
        patch += &format!("@@ -{} +{} @@\n", range(old_before, old), range(new_before, new));
        for (sign, line) in &lines[hunk] {
            let ending = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            patch += &format!("{sign}{line}{ending}");
        }
    }
    patch
}

/// A line with its end, after its sign in a diff.
type Line = (char, String);

fn compare(saved: &str, edited: &str) -> Vec<Line> {
    let mark = if saved.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let uses_crlf = saved.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let line_end = if uses_crlf { "\r\n" } else { "\n" };
    let edited = format!("{mark}{}", edited.strip_prefix(BYTE_ORDER_MARK).unwrap_or(edited));
    let plain = |text: &str| text.split_inclusive('\n').map(|line| line.replace("\r\n", "\n")).collect();
    let (old, new): (Vec<String>, Vec<String>) = (plain(saved), plain(&edited));
    let saved: Vec<&str> = saved.split_inclusive('\n').collect();

    let mut lines = Vec::new();
    for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + SEARCH_TIME))
    {
        let (tag, from, to) = step.as_tag_tuple();
        let sign = if tag == DiffTag::Equal { ' ' } else { '-' };
        lines.extend(from.map(|index| (sign, saved[index].to_owned())));
        if tag != DiffTag::Equal {
            lines.extend(to.map(|index| ('+', new[index].replace('\n', line_end))));
        }
    }
    lines
}

fn hunks(lines: &[Line]) -> Vec<Range<usize>> {
    let mut hunks: Vec<Range<usize>> = Vec::new();
    for index in (0..lines.len()).filter(|&index| lines[index].0 != ' ') {
        let (start, end) = (index.saturating_sub(CONTEXT), lines.len().min(index + 1 + CONTEXT));
        match hunks.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => hunks.push(start..end),
        }
    }
    hunks
}

/// An empty range is named by the line before it.
fn range(before: usize, count: usize) -> String {
    format!("{},{count}", before + usize::from(count > 0))
}

/// Any but a plain name is quoted as in C.
fn header(prefix: &str, path: &[u8]) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    let spell = |&byte: &u8| {
        if is_plain(byte) || byte == b' ' { char::from(byte).to_string() } else { format!("\\{byte:03o}") }
    };
    let name = format!("{prefix}{}", path.iter().map(spell).collect::<String>());
    if path.iter().all(|&byte| is_plain(byte)) { name } else { format!("\"{name}\"") }
}
