//! The options that a program's own help lists.

use crate::sandbox::Sandbox;

#[derive(Clone)]
pub(crate) struct Real {
    pub(crate) spelling: String,
    /// What the help calls its value, if it must have one.
    pub(crate) value: Option<String>,
    /// Whether it may have a value after `=`.
    pub(crate) has_optional_value: bool,
}

/// Empty if the program is not installed.
pub(crate) fn options(sandbox: &mut Sandbox, command: &str) -> Vec<Real> {
    let asking = match command {
        "curl" => "curl --help all".to_owned(),
        // These print the options for patches nowhere else.
        "git diff" | "git diff-files" | "git diff-index" | "git diff-tree" => {
            "git diff --no-index -h".to_owned()
        }
        "git log" | "git show" | "git whatchanged" => format!("{command} -h; git diff --no-index -h"),
        "rg" | "fdfind" | "xxd" => format!("{command} -h"),
        "xz" | "unxz" | "zstd" | "unzstd" => format!("{command} -H"),
        _ if command.starts_with("git ") => format!("{command} -h"),
        _ => format!("env {command} --help"),
    };
    let mut options: Vec<Real> = Vec::new();
    for option in sandbox.run(&asking).output.lines().flat_map(line) {
        // The first line that has an option defines it. Later ones are prose.
        if options.iter().all(|known| known.spelling != option.spelling) {
            options.push(option);
        }
    }
    options
}

/// Reads `  -n, --lines=NUM   print the first NUM lines` and its like.
fn line(line: &str) -> Vec<Real> {
    let text = line.trim_start().replace(",  ", ", ").replace("[no-]", "").replace('\t', "  ");
    if !text.starts_with('-') || line.len() - line.trim_start().len() > 10 {
        return Vec::new();
    }
    let mut options: Vec<Real> = Vec::new();
    for part in text.split("  ").next().unwrap().split(", ").take_while(|part| part.starts_with('-')) {
        let end = part.find(['=', '[', ' ', '<']).unwrap_or(part.len());
        let (spelling, rest) = part.split_at(end);
        let is_long = spelling.starts_with("--") && spelling.len() > 2;
        let is_word = spelling.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
        if is_word && (is_long || spelling.len() == 2 && spelling != "--") {
            let has_optional_value = rest.starts_with('[');
            options.push(Real { spelling: spelling.to_owned(), value: value(rest), has_optional_value });
        }
    }
    // In `-n, --lines=NUM` the value is for both, but not in `-c, -C NUM`.
    let long = options.iter().find(|option| option.spelling.len() > 2 && !option.has_optional_value);
    let shared = long.and_then(|long| long.value.clone());
    if shared.is_some() && options.iter().all(|option| option.spelling.len() > 2 || option.value.is_none()) {
        options.iter_mut().for_each(|option| option.value = shared.clone());
    }
    options
}

/// What follows a spelling is a value if it looks like a placeholder, and otherwise the start of the description.
fn value(rest: &str) -> Option<String> {
    let word = rest.split_whitespace().next().filter(|word| !word.starts_with('-'))?;
    let is_capitals = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    // jq has `--arg a v`.
    let is_alone = rest.split_whitespace().count() == 1 || rest.starts_with(" a ");
    let is_placeholder =
        rest.starts_with(' ') && (word.starts_with(['<', '(', '[']) || is_capitals || is_alone);
    (rest.starts_with('=') || is_placeholder).then(|| word.trim_start_matches('=').to_owned())
}
