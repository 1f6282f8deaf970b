//! What is said of unsaved and ignored files, against git's own answers in generated repositories.
//!
//! The commands that destroy are judged, and never run.

#![cfg(unix)]
// A helper that cannot set up a test should stop it.
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use fastrand::Rng;
use meld_effects::{Call, Effect, Environment, FileState, Work};
use tempfile::TempDir;

const FOLDERS: [&str; 7] = ["", "src/", "src/deep/", "out/", "out/keep/", "src/out/", "with space/"];
const NAMES: [&str; 7] = ["a.rs", "b.log", "keep.log", "c.tmp", "{d}", "e f", "ü.txt"];
const PATTERNS: [&str; 16] = [
    "*.log",
    "!keep.log",
    "out/",
    "/out",
    "!out/",
    "out/*",
    "!out/keep/",
    "deep",
    "**/deep/*.rs",
    "/a.rs",
    "*.t[mx]?",
    "!*.tmp",
    "{d}",
    "*.{rs,log}",
    "e f ",
    "# a.rs",
];

struct Repository {
    _folder: TempDir,
    top: PathBuf,
    random: Rng,
    files: BTreeSet<String>,
}

impl Repository {
    fn generate(seed: u64) -> Repository {
        let folder = TempDir::new().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let mut it =
            Repository { _folder: folder, top, random: Rng::with_seed(seed), files: BTreeSet::new() };
        it.git(&["init", if seed % 5 == 4 { "--object-format=sha256" } else { "--quiet" }]);
        // The user's own list of ignored files must play no part.
        it.git(&["config", "core.excludesFile", ".git/global"]);
        it.git(&["config", "core.autocrlf", if seed % 4 == 3 { "true" } else { "false" }]);
        let line_end = if seed % 4 == 3 { "\r\n" } else { "\n" };
        it.write_some(20, &format!("first{line_end}"));
        if seed % 7 != 6 {
            it.git(&["add", "-A"]);
            it.git(&["commit", "-m", "First"]);
        }
        for file in [".gitignore", "src/.gitignore", "out/.gitignore", ".git/info/exclude", ".git/global"] {
            let patterns: Vec<&str> =
                (0..it.random.usize(..4)).map(|_| it.random.choice(PATTERNS).unwrap()).collect();
            it.write(file, &patterns.join("\n"));
        }
        it.write_some(4, &format!("staged{line_end}"));
        it.git(&["add", "src"]);
        it.write_some(12, &format!("third{line_end}"));
        it
    }

    fn write(&mut self, name: &str, text: &str) {
        let path = self.top.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        if !name.contains(".git") && self.random.usize(..10) == 0 {
            std::os::unix::fs::symlink(text.trim(), path).unwrap();
        } else {
            fs::write(path, text).unwrap();
        }
        self.files.extend((!name.starts_with(".git/")).then(|| name.to_owned()));
    }

    fn write_some(&mut self, count: usize, text: &str) {
        for _ in 0..count {
            let name = [self.random.choice(FOLDERS).unwrap(), self.random.choice(NAMES).unwrap()].concat();
            self.write(&name, text);
        }
    }

    fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Kim", "-c", "user.email=kim@example.org", "-c", "core.quotePath=false"]);
        git.args(arguments).current_dir(&self.top).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let output = git.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The two letters that `git status` has for each file.
    fn status(&self) -> BTreeMap<String, String> {
        let listing = self.git(&["status", "--porcelain", "-z", "--ignored", "-uall", "--no-renames"]);
        listing.split_terminator('\0').map(|line| (line[3..].to_owned(), line[..2].to_owned())).collect()
    }

    fn destroyed_by(&self, call: Call<'_>) -> BTreeMap<String, FileState> {
        let environment = Environment::new(&self.top, &self.top).unwrap().with_work(|_| true);
        let mut found = BTreeMap::new();
        let traced = environment.placed_effects(call, &mut |effect, _| {
            if let Effect::Work(Work::Destroy(path, _, state)) = effect {
                found.insert(path.text.to_owned(), *state);
            }
        });
        traced.unwrap();
        found
    }
}

#[test]
fn unsaved_and_ignored_files_are_those_that_git_status_lists() {
    let mut seen = BTreeSet::new();
    for seed in 0..40 {
        let repository = Repository::generate(seed);
        let (status, states) = (repository.status(), repository.destroyed_by(Call::Delete(".")));
        for file in &repository.files {
            let letters = status.get(file).map_or("", String::as_str);
            let expected = (Some(letters == "!!"), Some(!["!!", ""].contains(&letters)));
            assert_eq!(
                (states[file].ignored, states[file].unsaved),
                expected,
                "seed {seed}: {letters} {file}"
            );
            seen.insert(letters.to_owned());
        }
    }
    assert!(
        ["", "!!", "??", " M", "M ", "A ", "AM", " T"].iter().all(|kind| seen.contains(*kind)),
        "{seen:?}"
    );
}

#[test]
fn a_discard_destroys_the_changes_that_git_status_lists() {
    for seed in 0..20 {
        let repository = Repository::generate(seed);
        let status = repository.status();
        for (command, start, column) in
            [("git checkout -- .", "", 1), ("git restore src", "src/", 1), ("git reset --hard", "", 0)]
        {
            let is_lost = |(file, letters): &(&String, &String)| {
                file.starts_with(start) && letters[column..].contains(['M', 'A', 'T'])
            };
            let expected: Vec<&String> = status.iter().filter(is_lost).map(|(file, _)| file).collect();
            let destroyed = repository.destroyed_by(Call::Shell(command));
            assert_eq!(destroyed.keys().collect::<Vec<_>>(), expected, "seed {seed}: {command}");
            assert!(destroyed.values().all(|state| state.unsaved == Some(true)));
        }
    }
}

#[test]
fn a_clean_destroys_what_its_dry_run_lists() {
    for seed in 0..20 {
        let repository = Repository::generate(seed);
        for options in ["-f", "-fd", "-fx", "-fdx", "-fdX", "-fX", "-f out"] {
            let arguments: Vec<&str> = ["clean", "-n"].into_iter().chain(options.split(' ')).collect();
            let listing = repository.git(&arguments);
            let listed: Vec<&str> =
                listing.lines().filter_map(|line| line.strip_prefix("Would remove ")).collect();
            let is_listed = |file: &&String| {
                listed.iter().any(|path| path == file || path.ends_with('/') && file.starts_with(path))
            };
            let expected: BTreeSet<&String> = repository.files.iter().filter(is_listed).collect();
            let destroyed = repository.destroyed_by(Call::Shell(&format!("git clean {options}")));
            let destroyed: BTreeSet<&String> = destroyed.keys().collect();
            // Without `-d`, git spares some folders that hold only ignored files.
            let is_right =
                if options == "-fX" { destroyed.is_superset(&expected) } else { destroyed == expected };
            assert!(is_right, "seed {seed}: {options}: {destroyed:?}, not {expected:?}");
        }
    }
}
