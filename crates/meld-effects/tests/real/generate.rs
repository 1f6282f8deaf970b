//! Harmless commands, from the shell's grammar, the program table and the programs' help.

use fastrand::Rng;

use crate::help::{self, Real};
use crate::sandbox::{FILES, Sandbox};
use crate::table::entries;

/// A program and the shapes of its operands. Capitals stand for a file, a folder, either, a new name and a revision.
const SHAPES: &[(&str, &[&str])] = &[
    (
        "cat tac nl od strings md5sum sha256sum cksum base64 fmt fold expand pr paste ptx wc",
        &["FILE", "FILE FILE"],
    ),
    ("head tail sort shuf iconv", &["FILE", "FILE FILE", "< FILE"]),
    ("join comm cmp sdiff", &["FILE FILE"]),
    ("diff3", &["FILE FILE FILE"]),
    ("diff", &["PATH PATH", "DIR DIR", "FILE"]),
    ("uniq xxd", &["FILE", "FILE NEW"]),
    ("cut", &["-c1- FILE"]),
    ("jq", &[". FILE", "-n . FILE", "FILE FILE"]),
    ("gawk", &["1 FILE", "1 x=1 FILE"]),
    (
        "sed",
        &[
            "p FILE",
            "s/KEY/x/ FILE",
            "'w NAME' FILE",
            "'1r NAME' FILE",
            "'s/K/x/wNAME' FILE",
            "'1{p};RNAME' FILE",
        ],
    ),
    ("split", &["FILE", "FILE NEW"]),
    ("csplit", &["FILE 1"]),
    ("touch tee mkdir", &["NEW", "PATH NEW"]),
    ("truncate", &["-s 1 FILE"]),
    ("chmod", &["700 PATH", "-w PATH", "g+w PATH PATH"]),
    ("rm rmdir unlink shred", &["PATH", "PATH PATH"]),
    ("rm", &["-r PATH"]),
    ("cp mv ln install rsync", &["PATH NEW", "PATH PATH", "FILE FILE DIR"]),
    ("cp rsync", &["-r DIR NEW", "-a DIR/ DIR"]),
    ("ln", &["-s PATH NEW"]),
    (
        "tar",
        &[
            "-cf NEW PATH",
            "-cf - PATH",
            "-xf pack.tar",
            "-xf pack.tar -C DIR",
            "-df pack.tar",
            "-rf pack.tar PATH",
        ],
    ),
    ("gzip bzip2 xz", &["FILE", "PATH"]),
    ("gunzip", &["old.gz"]),
    ("grep rg", &["KEY FILE", "KEY PATH", "KEY", "-e KEY PATH"]),
    ("grep", &["-r KEY DIR"]),
    ("fdfind", &["-e txt -x cat", ". DIR -X cat"]),
    ("curl", &["file://$PWD/a.txt"]),
    ("git+show git+cat-file", &["REV:NAME", ":0:NAME", "REV -- SPEC"]),
    (
        "git+log git+whatchanged git+diff git+diff-index git+diff-tree",
        &["REV -- SPEC", "-p REV -- SPEC", "REV FILE"],
    ),
    ("git+log", &["-L1,1:NAME", "-L 1,2:NAME"]),
    ("git+diff", &["--no-index PATH PATH", "REV:NAME REV:NAME", "-- SPEC"]),
    ("git+blame git+annotate", &["FILE", "REV -- FILE"]),
    ("git+archive", &["REV SPEC"]),
    ("git+format-patch", &["-1 --stdout -- SPEC"]),
    ("git+grep", &["KEY -- SPEC", "KEY REV -- SPEC", "KEY"]),
    ("git+push", &["origin", "origin topic", "origin topic:main", "", "origin HEAD"]),
    ("git+rm git+restore git+clean git+checkout git+add", &["-f -- SPEC", "SPEC"]),
    ("git+mv", &["PATH NEW"]),
    ("git+reset", &["", "HEAD"]),
    ("git+status git+branch git+tag git+ls-files git+config", &["", "x.y"]),
];

/// Options that wait for ever, ask at a terminal, or print all of the history whatever paths are named.
const LEFT_OUT: &[&str] = &[
    "show --all",
    "show --remotes",
    "show --branches",
    "show --tags",
    "tail -f",
    "tail -F",
    "tail --follow",
    "--daemon",
    "--retry",
    "--help",
    "--version",
    "--interactive",
    "--manual",
    "--edit",
    "--patch",
    "--debug",
];

/// Each `_` is a command of its own.
const COMPOUNDS: &[&str] = &[
    "( _ )",
    "( ( _ ) )",
    "((_) )",
    "( (_); _ )",
    "((_); _)",
    "{ _; }",
    "_; _",
    "_ && _",
    "_ || _",
    "_ | _",
    "_ |& cat",
    "_\n_",
    "! _",
    "time _",
    "_ & wait",
    "if _; then _; else _; fi",
    "while _; do break; done",
    "until _; do break; done",
    "for i in 1 2; do _; done",
    "for ((i = 0; i < 1; i++)); do _; done",
    "case x in x) _;; esac",
    "case x in (x) :;& y) _;; esac",
    "f() { _; }; f",
    "function f { _; }; f",
    "cat() { :; }; unset -f cat; _",
    "echo $( _ )",
    "echo \"$( ( _ ) )\"",
    "echo $((_) )",
    "x=$( _ ); echo \"$x\"",
    "echo ${y:-$( _ )}",
    "cat <( _ )",
    "[[ -n $( _ ) ]]",
    "cat <<E\n$( _ )\nE\n:",
    "{ _; } > NEW",
    "{ _; } 2>> FILE",
    "cd DIR; _",
    "cd DIR && cd ..; _",
    "pushd DIR; popd; _",
    "( cd DIR ); _",
    "shopt -s dotglob; _",
    "shopt -s nocaseglob; _",
    "shopt -s globstar; _",
    "shopt -s nullglob; _",
    "GLOBIGNORE=x; _",
    "set -f; _",
    "set -P; cd folder-link/..; _",
    "cp -a DIR made; _",
    "mv DIR made; _",
    "ln -s PATH made; _",
    "cp FILE made.txt; _",
    "mkdir -p made/deep; _",
];

/// Each `_` is a simple command.
const WRAPPERS: &[&str] = &[
    "env _",
    "env -u X A=1 _",
    "env -C DIR _",
    "command _",
    "exec _",
    "nice -n 1 _",
    "timeout 2 _",
    "stdbuf -oL _",
    "setsid -w _",
    "X=1 _",
    "POSIXLY_CORRECT=1 _",
    "echo FILE | xargs _",
    "printf '%s\\n' FILE FILE | xargs -n1 _",
    "find DIR -name '*.txt' -exec _ {} \\;",
    "for v in FILE FILE; do _ \"$v\"; done",
    "ls | while read v; do _ \"$v\"; done",
];

/// Each `_` is a quoted text.
const SHELLS: &[&str] = &[
    "bash -c _",
    "sh -c _",
    "bash -O dotglob -c _",
    "bash -eO nocaseglob -c _",
    "env BASHOPTS=dotglob bash -c _",
    "cat() { :; }; bash -c _",
    "echo _ | bash",
    "bash <<< _",
    "trap _ EXIT",
];

const FOLDERS: [&str; 9] = [".", "src", "src/deep", "docs", "empty", "folder-link", "src/", "src/..", "made"];
const NEW_NAMES: [&str; 5] = ["out", "src/out.txt", "empty/out", "made", "../beside"];
const PATTERNS: [&str; 18] = [
    "*",
    "*.txt",
    ".e*",
    ".??v",
    "src/*",
    "*/*",
    "**/*.txt",
    "[ab].txt",
    "{a,b}.txt",
    "f{01..02}.txt",
    "f$((1+1)).txt",
    "n*.md",
    "made*",
    "made/*",
    "link",
    "docs/link",
    "folder-link/.key",
    "f$(seq 2 2).txt",
];
const PATHSPECS: [&str; 10] = [
    "src",
    "docs/",
    "'*.txt'",
    "'.e*'",
    "'*key'",
    ":/.env",
    "':(icase).ENV'",
    "':(glob)**/.key'",
    "./.env",
    "src/../.env",
];
const VALUES: [&str; 14] = [
    "1", "2", "x", "no", "check", "auto", "KEY", "-n", "--", "skip", "recurse", "numbered", ".bak", "'*.txt'",
];

pub(crate) struct Generator {
    /// Each program with its shapes and options.
    programs: Vec<(String, &'static [&'static str], Vec<Real>)>,
}

fn pick<'a>(random: &mut Rng, items: &[&'a str]) -> &'a str {
    items[random.usize(..items.len())]
}

/// Replaces each `mark` by a text of its own.
fn fill(text: &str, mark: &str, mut make: impl FnMut() -> String) -> String {
    text.split(mark).map(str::to_owned).reduce(|start, rest| start + &make() + &rest).unwrap()
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\\''"))
}

/// One of the many ways to spell a file's name.
fn file(random: &mut Rng) -> String {
    let name = pick(random, &FILES);
    match random.usize(..24) {
        0..5 => pick(random, &PATTERNS).to_owned(),
        5 => format!("\"$(echo {name})\""),
        6 => format!("\"$PWD/{name}\""),
        7 => format!("src/../'{name}'"),
        8 => format!("$'{name}'"),
        9 => format!("\"$(date '+{name}%n')\""),
        10 => format!("\"$(v='{name}.x'; echo \"${{v%.x}}\")\""),
        _ => name.replace(' ', "\\ "),
    }
}

fn path(random: &mut Rng) -> String {
    if random.bool() { file(random) } else { pick(random, &FOLDERS).to_owned() }
}

fn operands(random: &mut Rng, shape: &str) -> String {
    let text = fill(shape, "FILE", || file(random));
    let text = fill(&text, "PATH", || path(random));
    let text = fill(&text, "DIR", || pick(random, &FOLDERS).to_owned());
    let text = fill(&text, "NEW", || pick(random, &NEW_NAMES).to_owned());
    let text = fill(&text, "NAME", || pick(random, &[".env", "a.txt", "src/.key"]).to_owned());
    let text = fill(&text, "SPEC", || pick(random, &[&PATHSPECS[..], &FILES[..4]].concat()).to_owned());
    fill(&text, "REV", || pick(random, &["HEAD", "HEAD~1", "topic"]).to_owned())
}

fn option(random: &mut Rng, real: &Real) -> String {
    let mut spelling = real.spelling.clone();
    let is_long = spelling.len() > 2;
    if spelling.len() > 5 && random.usize(..6) == 0 {
        spelling.truncate(random.usize(4..spelling.len()));
    }
    let hint = real.value.as_deref().unwrap_or_default().to_lowercase();
    let value = match random.usize(..4) {
        0..3 if hint.contains("file") => pick(random, &[".env", "b.txt", "list", "out"]),
        0..3 if hint.contains("dir") => pick(random, &FOLDERS),
        0..3 if hint.contains("num") || hint.len() < 4 => "1",
        3 if random.bool() => pick(random, &FILES[..3]),
        _ => pick(random, &VALUES),
    };
    let attached = format!("{spelling}{}{value}", if is_long { "=" } else { "" });
    match (real.value.is_some(), real.has_optional_value, random.bool()) {
        (true, _, true) => format!("{spelling} {value}"),
        (true, _, false) | (false, true, true) => attached,
        _ => spelling,
    }
}

impl Generator {
    pub(crate) fn new(sandbox: &mut Sandbox) -> Generator {
        let (entries, mut programs) = (entries(), Vec::new());
        for (names, shapes) in SHAPES {
            for name in names.split(' ').map(|name| name.replace('+', " ")) {
                let entry = entries.iter().find(|entry| entry.command == name).unwrap();
                let mut options = help::options(sandbox, &name);
                // Help leaves some out. Those that both have come twice as often, as they are the ones with effects.
                for listed in &entry.options {
                    let real = options.iter().find(|real| real.spelling == listed.spelling).cloned();
                    let (spelling, value) =
                        (listed.spelling.clone(), listed.takes_word.then(|| "value".to_owned()));
                    options.push(real.unwrap_or(Real { spelling, value, has_optional_value: false }));
                }
                options.retain(|real| {
                    !LEFT_OUT.iter().any(|end| format!("{name} {}", real.spelling).ends_with(end))
                });
                programs.push((name, *shapes, options));
            }
        }
        Generator { programs }
    }

    pub(crate) fn command(&self, seed: u64) -> String {
        let mut random = Rng::with_seed(seed);
        let depth = random.usize(..3);
        self.compound(&mut random, depth)
    }

    fn compound(&self, random: &mut Rng, depth: usize) -> String {
        if depth == 0 {
            return self.simple(random);
        }
        let (kind, inner) = (random.usize(..8), random.usize(..depth));
        let shape = pick(random, [WRAPPERS, SHELLS].get(kind).unwrap_or(&COMPOUNDS));
        // The mark is one that no name of a variable holds.
        let shape = operands(random, &shape.replace("Y_C", "Y\0C")).replace('_', "\u{1}").replace('\0', "_");
        fill(&shape, "\u{1}", || match kind {
            0 => self.simple(random),
            1 => quoted(&self.compound(random, inner)),
            _ => self.compound(random, inner),
        })
    }

    fn simple(&self, random: &mut Rng) -> String {
        if random.usize(..8) == 0 {
            return format!("{} {}", pick(random, &["cat", "rm", "echo x >", "cat <"]), file(random));
        }
        let (name, shapes, options) = &self.programs[random.usize(..self.programs.len())];
        let count = if options.is_empty() { 0 } else { [0, 1, 1, 1, 2, 2, 3][random.usize(..7)] };
        let mut chosen = Vec::new();
        for _ in 0..count {
            let real = &options[random.usize(..options.len())];
            chosen.push(option(random, real));
        }
        let shape = pick(random, shapes);
        let (chosen, operands) = (chosen.join(" "), operands(random, shape));
        if random.usize(..6) == 0 {
            format!("{name} {operands} {chosen}")
        } else {
            format!("{name} {chosen} {operands}")
        }
    }
}
