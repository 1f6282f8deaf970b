//! Programs that compute a part of a name: random ids, digests, and `tr` or `cut` of a known text.

use crate::shell::tools::printed_by_python;
use crate::text::{PRINTED_ID, UNKNOWN, file_behind, is_id, known};

/// A line of `sha256sum` and the like.
const DIGEST: &str = "\u{2}  \0\n";
/// The shortest digest has so many characters.
const DIGEST_CHARS: usize = 32;
/// Fewer characters of a random id may well spell a given name.
const MIN_RANDOM_CHARS: usize = 4;
/// A few bytes from the system's random device.
const NOISE: &str = "\0\u{4}n";

const PYTHON_IDS: [&str; 5] =
    ["uuid.uuid4()", "uuid.uuid4().hex", "str(uuid.uuid4())", "secrets.token_hex()", "int(time.time())"];
/// The sets of `tr` that have only letters and digits, and many of them.
const ALPHABETS: [&str; 9] =
    ["a-z", "A-Z", "a-f", "A-F", "0-9", "[:alnum:]", "[:alpha:]", "[:digit:]", "[:lower:]"];

/// What a program prints, if that is known here.
pub(super) fn output(name: &str, words: &[&str], input: &str) -> Option<String> {
    let is_long = |count: &str| count.parse().is_ok_and(|count: usize| count >= MIN_RANDOM_CHARS);
    let is_device = |path: &str| ["/dev/urandom", "/dev/random"].contains(&path);
    let is_endless = file_behind(input).is_some_and(is_device);
    let id = || Some(format!("{PRINTED_ID}\n"));
    match (name, words) {
        ("uuidgen", [] | ["-r" | "-t" | "--random" | "--time"]) | ("mcookie", []) => id(),
        ("cat", ["/proc/sys/kernel/random/uuid"]) => id(),
        ("openssl", ["rand", "-hex", bytes]) if bytes.parse().is_ok_and(|bytes: usize| bytes > 1) => id(),
        ("shuf", ["-i", _, "-n", "1"] | ["-i", _, "-n1"] | ["-n", "1", "-i", _] | ["-n1", "-i", _]) => id(),
        ("git", ["log", "-1", "--format=%h" | "--format=%H" | "--pretty=%h" | "--pretty=%H"]) => id(),
        ("git", ["rev-list", "--count", _]) => id(),
        ("wc", ["-l" | "-c" | "-w"]) if !cfg!(target_os = "macos") => id(),
        ("python" | "python3", ["-c", code]) if PYTHON_IDS.contains(&&*printed_by_python(code)?) => id(),
        ("md5sum" | "sha1sum" | "sha256sum" | "sha512sum" | "shasum", [] | ["-a", "1" | "256" | "512"]) => {
            Some(DIGEST.to_owned())
        }
        ("head", [count @ .., path]) if is_device(path) && is_long(value_of("-c", count)?) => {
            Some(NOISE.to_owned())
        }
        ("xxd", ["-p"]) if input == NOISE => id(),
        ("xxd", ["-l", count, "-p", path] | ["-p", "-l", count, path])
            if is_device(path) && is_long(count) =>
        {
            id()
        }
        ("tr", ["-dc" | "-cd", set]) if is_endless && is_alphabet(set) => Some(PRINTED_ID.into()),
        _ if input == DIGEST || is_id(input.trim_end_matches('\n')) => {
            keeps_id(name, words, input == DIGEST).then(id)?
        }
        ("tr", _) => translated(words, plain(input)?),
        ("cut", _) => cut(words, plain(input)?),
        // It is one of the folders of `PATH`, or else nothing is printed.
        ("which", [program]) if !program.contains('/') && !program.starts_with('-') => {
            Some(format!("{UNKNOWN}/{}\n", known(program)?))
        }
        _ => None,
    }
}

/// Tools differ on what a character is, past ASCII.
fn plain(text: &str) -> Option<&str> {
    known(text).filter(|text| text.is_ascii())
}

/// The value of `option`, if that is all of `words`.
fn value_of<'a>(option: &str, words: &[&'a str]) -> Option<&'a str> {
    match words {
        [both] => both.strip_prefix(option),
        [first, value] if *first == option => Some(value),
        _ => None,
    }
}

fn is_alphabet(set: &str) -> bool {
    !set.is_empty() && ALPHABETS.iter().fold(set.to_owned(), |rest, part| rest.replace(part, "")).is_empty()
}

/// Whether a filter makes of a random id, or of a line with a digest, another random id.
fn keeps_id(name: &str, words: &[&str], is_digest: bool) -> bool {
    let is_start =
        |count: &str| count.parse().is_ok_and(|count| (MIN_RANDOM_CHARS..=DIGEST_CHARS).contains(&count));
    match (name, words) {
        ("head", _) => value_of("-c", words).is_some_and(is_start),
        ("awk", [program]) => program.replace(' ', "") == "{print$1}",
        ("cut", _) => match value_of("-c", words) {
            Some(range) => range.strip_prefix("1-").or(range.strip_prefix('-')).is_some_and(is_start),
            None => field_options(words)
                .is_some_and(|options| options == (' ', "1") || options == ('-', "1") && !is_digest),
        },
        ("tr", _) if is_digest => false,
        ("tr", ["-d", set]) => ["-", " ", "\\n", "\n"].contains(set),
        ("tr", [from, to]) => {
            let is_case = |set: &&str| ["a-z", "A-Z", "[:lower:]", "[:upper:]"].contains(set);
            is_case(from) && is_case(to) || [*from, *to] == ["A-F", "a-f"]
        }
        _ => false,
    }
}

/// The characters of a set of `tr`, if it has only plain ones, ranges or a case.
fn members(set: &str) -> Option<Vec<u8>> {
    let set = match set {
        "[:lower:]" => "a-z",
        "[:upper:]" => "A-Z",
        "\\n" => "\n",
        _ => plain(set).filter(|set| !set.contains(['[', '\\']) && (*set == "-" || !set.starts_with('-')))?,
    };
    let (mut members, mut rest) = (Vec::new(), set.as_bytes());
    loop {
        rest = match rest {
            [low, b'-', high, ..] if low > high => return None,
            [low, b'-', high, after @ ..] => {
                members.extend(*low..=*high);
                after
            }
            [one, after @ ..] => {
                members.push(*one);
                after
            }
            [] => return Some(members),
        };
    }
}

fn translated(words: &[&str], input: &str) -> Option<String> {
    let bytes: Vec<u8> = match words {
        ["-d", set] => {
            let dropped = members(set)?;
            input.bytes().filter(|byte| !dropped.contains(byte)).collect()
        }
        [from, to] => {
            let (from, to) = (members(from)?, members(to)?);
            let mut table: Vec<u8> = (0..=127).collect();
            for (at, byte) in from.into_iter().enumerate() {
                table[usize::from(byte)] = *to.get(at).or(to.last())?;
            }
            input.bytes().map(|byte| table[usize::from(byte)]).collect()
        }
        _ => return None,
    };
    String::from_utf8(bytes).ok()
}

/// The values of `-d` and `-f`, if those are all the options of `cut`.
fn field_options<'a>(words: &[&'a str]) -> Option<(char, &'a str)> {
    let (delimiter, fields) = (1..words.len()).find_map(|at| {
        let (first, second) = words.split_at(at);
        let both = |one, other| value_of("-d", one).zip(value_of("-f", other));
        both(first, second).or_else(|| both(second, first))
    })?;
    Some((plain(delimiter)?.parse().ok().filter(|&delimiter| delimiter != '\n')?, fields))
}

fn cut(words: &[&str], input: &str) -> Option<String> {
    let (delimiter, range) = match value_of("-c", words) {
        Some(range) => (None, range),
        None => field_options(words).map(|(delimiter, range)| (Some(delimiter), range))?,
    };
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let number = |text: &str| text.parse::<usize>().ok().filter(|_| !text.starts_with('+'));
    let skipped = if first.is_empty() && !last.is_empty() { 0 } else { number(first)?.checked_sub(1)? };
    let count = if last.is_empty() { usize::MAX } else { number(last)?.checked_sub(skipped + 1)? + 1 };
    let mut output = String::new();
    for line in input.split_terminator('\n') {
        match delimiter {
            None => output.extend(line.chars().skip(skipped).take(count)),
            Some(delimiter) if line.contains(delimiter) => {
                let fields: Vec<&str> = line.split(delimiter).skip(skipped).take(count).collect();
                output += &fields.join(&delimiter.to_string());
            }
            Some(_) => output += line,
        }
        output.push('\n');
    }
    Some(output)
}
