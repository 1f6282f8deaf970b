//! Whatever a command really reads, writes, deletes or pushes was predicted, or was said to be unknown.

use std::ops::ControlFlow;

use meld_effects::{Access, Call, Effect, Environment};

use crate::generate::Generator;
use crate::sandbox::{Observed, Sandbox};

#[derive(Default)]
struct Predicted {
    /// `None` is any path.
    files: Vec<(Access, Option<String>)>,
    branches: Vec<Option<String>>,
    runs_anything: bool,
    runs_git: bool,
}

impl Predicted {
    fn of(sandbox: &Sandbox, command: &str) -> Predicted {
        let (project, mut predicted) = (sandbox.project(), Predicted::default());
        let top = project.parent().unwrap().to_str().unwrap();
        let traced =
            Environment::new(&project, &project).unwrap().effects(Call::Shell(command), &mut |effect| {
                match *effect {
                    Effect::File(access, path) => {
                        let access = if access == Access::Link { Access::Write } else { access };
                        predicted.files.push((access, path.map(|path| path.text.replace(top, ".."))))
                    }
                    Effect::Push { branch, .. } => predicted.branches.push(branch.map(str::to_owned)),
                    Effect::Run { program, .. } => {
                        predicted.runs_anything |= program.is_none();
                        predicted.runs_git |= program == Some("git");
                    }
                    _ => {}
                }
                ControlFlow::Continue(())
            });
        // A call past a limit is refused.
        predicted.runs_anything |= traced.is_err();
        predicted
    }

    fn is_exact(&self) -> bool {
        !self.runs_anything && self.files.iter().all(|(_, path)| path.is_some())
    }

    fn has(&self, access: Access, fits: impl Fn(&str) -> bool) -> bool {
        self.files.iter().any(|(own, path)| *own == access && path.as_deref().is_none_or(&fits))
    }

    fn missed(&self, observed: &Observed) -> Vec<String> {
        if self.runs_anything {
            return Vec::new();
        }
        let is_within = |path: &str, folder: &str| {
            folder == "."
                || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_discarded = |path: &str| self.has(Access::DiscardChanges, |folder| is_within(path, folder));
        // Git reads files to compare them with its index, and shows none of that. It keeps its own folder in order.
        let accessed = observed.accessed.iter().filter(|_| !self.runs_git);
        let is_gits_own = |path: &str| self.runs_git && is_within(path, ".git");
        let reads =
            accessed.chain(&observed.printed).filter(|path| !self.has(Access::Read, |own| own == *path));
        // A folder that is made for a file on its way counts with the file, and so does one that is left empty.
        let writes = observed.written.iter().filter(|path| {
            !self.has(Access::Write, |own| is_within(own, path)) && !is_discarded(path) && !is_gits_own(path)
        });
        // To replace a file or a link by a folder is to write it.
        let deletions = observed.deleted.iter().filter(|path| {
            !self.has(Access::Delete, |own| is_within(own, path)) && !is_discarded(path) && !is_gits_own(path)
        });
        let pushes = observed.pushed.iter().filter(|branch| {
            !self.branches.iter().any(|own| own.as_ref().is_none_or(|own| is_within(own, branch)))
        });
        let mut missed: Vec<String> = reads.map(|path| format!("read {path}")).collect();
        missed.extend(writes.map(|path| format!("write {path}")));
        missed.extend(deletions.map(|path| format!("delete {path}")));
        missed.extend(pushes.map(|branch| format!("push {branch}")));
        missed.dedup();
        missed
    }
}

fn has_effects(observed: &Observed) -> bool {
    let sets =
        [&observed.accessed, &observed.printed, &observed.written, &observed.deleted, &observed.pushed];
    sets.iter().any(|set| !set.is_empty())
}

/// `MELD_SEEDS` is how many commands to run, and `MELD_FIRST_SEED` where to start.
#[test]
#[ignore = "needs bwrap and the programs"]
fn generated_commands_do_only_what_was_predicted() {
    let number = |name: &str, usual: u64| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (first, count) = (number("MELD_FIRST_SEED", 0), number("MELD_SEEDS", 1_500));
    let mut sandbox = Sandbox::new();
    let generator = Generator::new(&mut sandbox);
    let (mut wrong, mut effective, mut exact) = (Vec::new(), 0, 0);
    for seed in first..first + count {
        let command = generator.command(seed);
        let (predicted, observed) = (Predicted::of(&sandbox, &command), sandbox.run(&command));
        effective += u64::from(has_effects(&observed));
        exact += u64::from(has_effects(&observed) && predicted.is_exact());
        let missed = predicted.missed(&observed);
        if !missed.is_empty() {
            wrong.push(format!("seed {seed}: {command:?}\n    {:.200}", missed.join(", ")));
        }
    }
    println!("{count} commands, {effective} with effects, {exact} of those predicted with nothing unknown");
    assert!(wrong.is_empty(), "{} commands:\n{}", wrong.len(), wrong.join("\n"));
    // Neither commands that all fail nor a tracer that knows nothing may pass.
    assert!(effective > count / 3 && exact > effective * 2 / 3);
}

#[test]
#[ignore = "needs bwrap and the programs"]
fn an_effect_that_was_not_predicted_is_noticed() {
    let mut sandbox = Sandbox::new();
    for (command, missed) in [
        ("wc -l src/.key", "read src/.key"),
        ("git show HEAD~1:.env", "read .env"),
        ("echo >> b.txt", "write b.txt"),
        ("rm a.txt", "delete a.txt"),
        ("git push origin topic", "push topic"),
    ] {
        let predicted =
            Predicted::of(&sandbox, if command.starts_with("git") { "git status" } else { "true" });
        assert_eq!(predicted.missed(&sandbox.run(command)), [missed], "{command}");
    }
}

#[test]
#[ignore = "needs bwrap and the programs"]
fn commands_that_once_got_through_have_real_effects_and_are_predicted() {
    let (mut sandbox, mut wrong) = (Sandbox::new(), Vec::new());
    for line in include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (predicted, observed) = (Predicted::of(&sandbox, line), sandbox.run(line));
        if !has_effects(&observed) || !predicted.missed(&observed).is_empty() {
            wrong.push(format!("{line}\n    {:?} {:.200}", predicted.missed(&observed), observed.output));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
