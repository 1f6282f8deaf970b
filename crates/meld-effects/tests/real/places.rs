//! What is said to be proved, blamed or seen holds when bash really runs the command.

use meld_effects::{Call, Effect, Environment, Place};

use crate::sandbox::Sandbox;

/// `awk -f /tmp/step NUMBER STATUS` says in one write that it ran, and ends with that status.
const SET_UP: &str =
    r#"echo 'BEGIN { printf "%s", "ran " ARGV[1] "\n" > "/dev/stderr"; exit ARGV[2] }' > /tmp/step"#;

/// `@` is a command, and `%` a command in quotes.
const FORMS: [&str; 30] = [
    "@ && @",
    "@ && @",
    "@ && @ && @",
    "{ @; } && { @; }",
    "@ || @",
    "@; @",
    "@\n@",
    "@ | @",
    "{ ! { @; }; }",
    "( @ )",
    "{ @; } 2>&2",
    "{ @ & }",
    "echo \"$( @ )\"",
    "if @; then @; else @; fi",
    "for i in 1 2; do @; done",
    "for i in 1 2; do @ || break; @; done",
    "while @; do @; break; done",
    "bash -c %",
    "timeout 5 sh -ec %",
    "{ exec bash -c %; }",
    "echo 1 2 | xargs -n1 sh -c %",
    "{ trap % EXIT; @; }",
    "{ f() { @; }; f; f; }",
    "{ @ || exit 0; @; }",
    "{ @ || exit 1; @; }",
    "{ set -e; @; }",
    "{ set -o pipefail; @; }",
    "{ cd missing; @; }",
    "{ @ && A=1; @; }",
    "{ trap 'exit 0' EXIT; @; }",
];

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// `fails` gets an entry for each step.
fn command(random: &mut fastrand::Rng, depth: usize, fails: &mut Vec<bool>) -> String {
    if depth == 0 || random.usize(..5) == 0 {
        let status = u8::from(random.usize(..4) == 0);
        fails.push(status != 0);
        return format!("awk -f /tmp/step {} {status}", fails.len() - 1);
    }
    let form = FORMS[random.usize(..FORMS.len())];
    let part = |character: char| match character {
        '@' => command(random, depth - 1, fails),
        '%' => quoted(&command(random, depth - 1, fails)),
        other => other.to_string(),
    };
    form.chars().map(part).collect()
}

/// `steps` has the number of each effect that is a step, and `ran` the numbers in the order in which they ran.
fn fault(
    steps: &[Option<usize>],
    places: &[Place],
    fails: &[bool],
    ran: &[usize],
    is_ok: bool,
) -> Option<String> {
    for (step, place) in steps.iter().zip(places).filter_map(|(step, place)| Some(((*step)?, place))) {
        let is_told = if is_ok { place.succeeds_with_call } else { place.fails_with_call };
        if is_told && (!ran.contains(&step) || fails[step] == is_ok) {
            return Some(format!("the status does not tell how {step} ended"));
        }
    }
    for (position, &step) in ran.iter().enumerate() {
        let before = &ran[..position];
        let fits = |own: usize| {
            let place = &places[own];
            let mut succeeded = place.succeeded(own).flatten().filter_map(|index| steps[index]);
            let sees = |other: usize| {
                (0..place.sees_until)
                    .any(|index| steps[index] == Some(other) && (index != own || place.repeats))
            };
            succeeded.all(|other| before.contains(&other) && !fails[other])
                && before.iter().all(|&other| sees(other))
        };
        if !(0..steps.len()).any(|own| steps[own] == Some(step) && fits(own)) {
            return Some(format!("no place of {step} fits what ran before it: {before:?}"));
        }
    }
    None
}

#[test]
#[ignore = "needs bwrap and the programs"]
fn generated_commands_run_as_they_were_placed() {
    let count = std::env::var("MELD_SEEDS").map_or(400, |text| text.parse().unwrap());
    let (mut sandbox, mut wrong, mut told) = (Sandbox::new(), Vec::new(), 0);
    let environment = Environment::new(&sandbox.project(), &sandbox.project()).unwrap();
    for seed in 0..count {
        let (mut fails, mut steps) = (Vec::new(), Vec::new());
        let text = command(&mut fastrand::Rng::with_seed(seed), 3, &mut fails);
        let mut is_understood = true;
        let places = environment.placed_effects(Call::Shell(&text), &mut |effect, _| {
            is_understood &= !matches!(effect, Effect::Run { program: None, .. });
            steps.push(match effect {
                Effect::Run { program: Some("awk"), args } => args[2].and_then(|number| number.parse().ok()),
                _ => None,
            });
        });
        // A call past a limit is refused, and an unknown program may be any step.
        let Some(places) = places.ok().filter(|_| is_understood) else { continue };
        let output =
            sandbox.run(&format!("{SET_UP}; bash -c {} > /dev/null; echo status $?", quoted(&text))).output;
        let ran: Vec<usize> =
            output.lines().filter_map(|line| line.strip_prefix("ran ")?.parse().ok()).collect();
        let is_ok = output.contains("status 0");
        let is_told = |place: &Place| if is_ok { place.succeeds_with_call } else { place.fails_with_call };
        told += u64::from(steps.iter().zip(&places).any(|(step, place)| step.is_some() && is_told(place)));
        let fault = fault(&steps, &places, &fails, &ran, is_ok);
        wrong.extend(fault.map(|fault| format!("seed {seed}: {text:?}\n    {fault}")));
    }
    println!("{count} commands, of which the status told of a step in {told}");
    assert!(wrong.is_empty(), "{} commands:\n{}", wrong.len(), wrong.join("\n"));
    assert!(told > count / 5);
}
