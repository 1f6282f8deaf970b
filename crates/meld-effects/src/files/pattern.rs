//! The shell's patterns, as `fnmatch` reads them.

/// Whether a pattern has a wildcard that no backslash disarms.
pub(crate) fn is_wild(pattern: &str) -> bool {
    let mut rest = pattern.chars();
    while let Some(character) = rest.next() {
        match character {
            '\\' => drop(rest.next()),
            '*' | '?' => return true,
            '[' if rest.as_str().contains(']') => return true,
            _ => {}
        }
    }
    false
}

/// The pattern that matches just this text.
pub(crate) fn escape(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for character in text.chars() {
        if "\\*?[(".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

/// The text that a pattern with no wildcards stands for.
pub(crate) fn unescape(pattern: &str) -> String {
    let mut rest = pattern.chars();
    std::iter::from_fn(|| rest.next().map(|c| if c == '\\' { rest.next().unwrap_or(c) } else { c })).collect()
}

/// Whether all of `text` matches. Neither `/` nor a leading dot is special.
pub(crate) fn matches(mut pattern: &str, mut text: &str) -> bool {
    let mut last_star: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            last_star = Some((pattern, text));
            continue;
        }
        let mut characters = text.chars();
        let Some(character) = characters.next() else { return pattern.is_empty() };
        if let Some(rest) = match_one(pattern, character) {
            (pattern, text) = (rest, characters.as_str());
            continue;
        }
        let Some((after_star, taken)) = last_star else { return false };
        let mut longer = taken.chars();
        longer.next();
        (pattern, text) = (after_star, longer.as_str());
        last_star = Some((pattern, text));
    }
}

/// The rest of the pattern, if its first item accepts the character.
fn match_one(pattern: &str, character: char) -> Option<&str> {
    let mut rest = pattern.chars();
    let accepted = match rest.next()? {
        '?' => true,
        '\\' => rest.next().unwrap_or('\\') == character,
        '[' => match match_set(rest.as_str(), character) {
            Some((accepted, rest)) => return accepted.then_some(rest),
            None => character == '[',
        },
        literal => literal == character,
    };
    accepted.then_some(rest.as_str())
}

/// Reads a set from after its `[`. `None` if it is never closed.
fn match_set(set: &str, character: char) -> Option<(bool, &str)> {
    let members = set.strip_prefix(['!', '^']).unwrap_or(set);
    let mut rest = members;
    let mut found = false;
    loop {
        if rest.len() < members.len()
            && let Some(after) = rest.strip_prefix(']')
        {
            return Some((found == (members.len() == set.len()), after));
        }
        if let Some((class, after)) = rest.strip_prefix("[:").and_then(|class| class.split_once(":]")) {
            found |= in_class(class, character);
            rest = after;
            continue;
        }
        let (low, after) = member(rest)?;
        let range = after.strip_prefix('-').filter(|high| !high.starts_with(']'));
        let (high, after) = range.map_or(Some((low, after)), member)?;
        found |= (low..=high).contains(&character);
        rest = after;
    }
}

fn member(text: &str) -> Option<(char, &str)> {
    let mut rest = text.strip_prefix('\\').unwrap_or(text).chars();
    Some((rest.next()?, rest.as_str()))
}

fn in_class(class: &str, character: char) -> bool {
    match class {
        "alnum" => character.is_alphanumeric(),
        "alpha" => character.is_alphabetic(),
        "blank" => character == ' ' || character == '\t',
        "cntrl" => character.is_control(),
        "digit" => character.is_ascii_digit(),
        "lower" => character.is_lowercase(),
        "punct" => character.is_ascii_punctuation(),
        "space" => character.is_whitespace(),
        "upper" => character.is_uppercase(),
        "word" => character.is_alphanumeric() || character == '_',
        "xdigit" => character.is_ascii_hexdigit(),
        "graph" => !character.is_control() && !character.is_whitespace(),
        _ => !character.is_control(),
    }
}
