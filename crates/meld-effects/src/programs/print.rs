//! Programs whose output is known, since it may become another's operand.

use super::table::Invocation;
use crate::effect::Access;
use crate::limit::Step;
use crate::shell::state::Shell;
use crate::text::{ANY_WORDS, RANDOM, UNKNOWN, base_name, has_gap, join, parent, without_escapes};
use crate::tracer::Tracer;

impl Tracer<'_> {
    pub(super) fn printer(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step<Option<String>> {
        let words: Vec<&str> = run.words.iter().map(String::as_str).filter(|&word| word != "--").collect();
        let line = match (run.name, &words[..]) {
            ("echo", _) => {
                let is_option = |word: &&&str| {
                    word.strip_prefix('-')
                        .is_some_and(|letters| letters.chars().all(|letter| "neE".contains(letter)))
                };
                let text = words.iter().skip_while(is_option).copied().collect::<Vec<_>>().join(" ");
                // Shells differ on backslashes, unless `-e` is given.
                let has_escapes = words.first().is_some_and(|first| is_option(&first) && first.contains('e'));
                Some(if has_escapes { without_escapes(&text) } else { text.replace('\\', UNKNOWN) })
            }
            ("printf", [format, values @ ..]) => return Ok(formatted(format, values)),
            ("pwd", []) => shell.scalar("PWD"),
            ("date", _) => date(&words),
            ("seq", _) => return Ok(sequence(&words)),
            ("nproc" | "whoami" | "id" | "hostname" | "uname", _) => Some(RANDOM.into()),
            ("mktemp", _) => self.temporary(shell, &words)?,
            (_, all) if all.iter().any(|word| has_gap(word)) => None,
            ("basename", [path]) => Some(base_name(path).to_owned()),
            ("basename", [path, suffix]) if !path.starts_with('-') => {
                Some(base_name(path).strip_suffix(suffix).unwrap_or(base_name(path)).to_owned())
            }
            ("dirname", [path]) => Some(parent(path).to_owned()),
            ("realpath", [path]) | ("readlink", ["-f" | "-e" | "-m", path]) => shell.view.resolve(path, true),
            _ => None,
        };
        Ok(line.map(|line| line.replace(ANY_WORDS, UNKNOWN) + "\n"))
    }

    fn temporary(&mut self, shell: &mut Shell, words: &[&str]) -> Step<Option<String>> {
        let usual = shell.scalar("TMPDIR").filter(|folder| !folder.is_empty()).or(self
            .environment
            .temporary
            .first()
            .cloned());
        let (mut folder, mut template, mut rest) = (None, None, words.iter().copied());
        while let Some(word) = rest.next() {
            match word {
                "-p" => folder = rest.next().map(str::to_owned),
                "-t" | "--tmpdir" => folder = usual.clone(),
                "--suffix" => _ = rest.next(),
                _ if word.starts_with('-') => {
                    folder = word.strip_prefix("--tmpdir=").map(str::to_owned).or(folder)
                }
                _ => template = Some(word),
            }
        }
        let name = format!("{}{RANDOM}", template.unwrap_or("tmp.").trim_end_matches('X'));
        let folder = folder.or(if template.is_some() { Some(String::new()) } else { usual });
        let path = join(folder.as_deref().unwrap_or(UNKNOWN), &name);
        self.file(&shell.view, Access::Write, &path)?;
        if words.iter().any(|word| {
            *word == "--directory" || !word.starts_with("--") && word.starts_with('-') && word.contains('d')
        }) {
            shell.view.make_folder(&path);
        }
        Ok(Some(path))
    }
}

/// Only `%s` is worked out. The format is used again while values are left.
fn formatted(format: &str, values: &[&str]) -> Option<String> {
    let parts: Vec<String> = format.split("%s").map(without_escapes).collect();
    if parts.iter().any(|part| part.contains('%'))
        || has_gap(format)
        || values.iter().any(|value| value.contains(ANY_WORDS))
    {
        return None;
    }
    let (mut text, mut values) = (String::new(), values.iter().peekable());
    loop {
        text += &parts[0];
        parts[1..].iter().for_each(|part| text.extend([values.next().copied().unwrap_or_default(), part]));
        if parts.len() == 1 || values.peek().is_none() || text.len() > crate::limit::Limit::Length.maximum() {
            return values.peek().is_none().then_some(text);
        }
    }
}

/// The format, with a random part for each field.
fn date(words: &[&str]) -> Option<String> {
    let format = words.iter().find_map(|word| word.strip_prefix('+')).unwrap_or("%c");
    if words.iter().any(|word| has_gap(word)) {
        return None;
    }
    let (mut text, mut rest) = (String::new(), format.chars());
    while let Some(character) = rest.next() {
        if character != '%' {
            text.push(character);
            continue;
        }
        // With no flag or width, these stand for themselves.
        if let Some(at) = rest.clone().next().and_then(|field| "nt%".find(field)) {
            text.push(['\n', '\t', '%'][at]);
            rest.next();
            continue;
        }
        match rest.find(|&flag| !"-_^#:EO".contains(flag) && !flag.is_ascii_digit())? {
            // These hold slashes or blanks of their own, or may be empty.
            'D' | 'x' | 'n' | 't' | 'p' | 'P' | '%' => return None,
            field if field.is_ascii_alphabetic() => text.push(RANDOM),
            _ => return None,
        }
    }
    Some(text)
}

/// A short run of whole numbers is spelt out. A format could print anything.
fn sequence(words: &[&str]) -> Option<String> {
    let numbers: Vec<Option<i64>> = words.iter().map(|word| word.parse().ok()).collect();
    let (first, last) = match numbers[..] {
        [Some(last)] => (1, last),
        [Some(first), Some(last)] => (first, last),
        _ if words.iter().any(|word| word.starts_with('-') && *word != "-w") => return None,
        _ => return Some(format!("{RANDOM}\n")),
    };
    if last.saturating_sub(first) >= 100 {
        return Some(format!("{RANDOM}\n"));
    }
    Some((first..=last).map(|number| format!("{number}\n")).collect())
}
