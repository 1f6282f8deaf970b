//! Credentials, which are kept out of the store whatever the rules say.

use std::ops::Range;

use super::plain::leading;

/// How well-known tokens start.
const PREFIXES: [&[u8]; 15] = [
    b"meld-token-",
    b"sk-",
    b"sk_live_",
    b"rk_live_",
    b"ghp_",
    b"gho_",
    b"ghs_",
    b"ghu_",
    b"github_pat_",
    b"glpat-",
    b"xoxb-",
    b"xoxp-",
    b"AKIA",
    b"AIza",
    b"eyJ",
];
const MIN_TOKEN_LENGTH: usize = 20;
const NAME_ENDINGS: [&str; 10] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authorization",
];
const KEY_MARK: &[u8] = b"PRIVATE KEY-----";

/// Whether a value under this name is a credential, as for `password`, `apiKey` or `GITHUB_TOKEN`.
pub(crate) fn names_a_secret(name: &[u8]) -> bool {
    let letters = name.iter().rev().filter(|byte| !b"_-".contains(byte)).map(u8::to_ascii_lowercase);
    NAME_ENDINGS.iter().any(|ending| letters.clone().take(ending.len()).eq(ending.bytes().rev()))
}

/// Only characters of tokens are ever hidden, so that a mark cannot hide a command from an approver.
pub(super) fn secrets(text: &[u8]) -> Vec<Range<usize>> {
    let is_in_token = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let mut found = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = start + leading(&text[start..], is_in_token);
        let (before, word) = (&text[..start], &text[start..end]);
        let is_token = word.len() >= MIN_TOKEN_LENGTH
            && word.iter().any(u8::is_ascii_digit)
            && (PREFIXES.iter().any(|prefix| word.starts_with(prefix)) || before.ends_with(b"Bearer "));
        let is_assigned = !word.is_empty()
            && matches!(before, [name @ .., b'=', b'"' | b'\''] | [name @ .., b'='] if names_a_secret(name));
        if is_token || is_assigned {
            found.push(start..end);
        }
        start = end + 1;
        if text[..end].ends_with(KEY_MARK) {
            let is_in_key = |line: &&[u8]| {
                line.trim_ascii().iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte))
            };
            let lines = text[end..].split_inclusive(|&byte| byte == b'\n').take_while(is_in_key);
            let length: usize = lines.map(<[u8]>::len).sum();
            if length >= MIN_TOKEN_LENGTH {
                found.push(end..end + length);
                start = end + length;
            }
        }
    }
    found
}
