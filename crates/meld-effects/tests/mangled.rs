//! No shell text makes the tracer panic.

use std::ops::ControlFlow;

use meld_effects::{Call, Environment};

const COMMANDS: [&str; 2] =
    [include_str!("../../../corpus/hooks/ordinary.txt"), include_str!("../../../corpus/hooks/spellings.txt")];
const PIECES: [&str; 22] = [
    "é", "😀", "\"", "'", "$", "$(", ")", "${", "}", "{", ",", "\\", "`", "*", "[", " -", " --", "=", "<<",
    "\n", "\0", " '' ",
];

#[test]
fn mangled_commands_give_effects_or_a_limit() -> std::io::Result<()> {
    // A walk of the whole disk would only waste time.
    let is_local = |line: &&str| !line.starts_with('#') && !line.contains(['/', '~']) && !line.contains("..");
    let commands: Vec<&str> = COMMANDS.iter().flat_map(|text| text.lines()).filter(is_local).collect();
    let (project, mut random, mut count) = (tempfile::tempdir()?, fastrand::Rng::with_seed(0), 0);
    let environment = Environment::new(project.path(), project.path())?;
    for _ in 0..std::env::var("MELD_SEEDS").map_or(Ok(4_000), |count| count.parse()).unwrap_or(0) {
        let mut text = commands[random.usize(..commands.len())].replace('⏎', "\n");
        for _ in 0..random.usize(1..4) {
            let [start, end] = [0, random.usize(..3)].map({
                let at = random.usize(..=text.len());
                let text = text.clone();
                move |length| text.floor_char_boundary(at + length)
            });
            text.replace_range(start..end, PIECES[random.usize(..PIECES.len())]);
        }
        let traced = std::panic::catch_unwind(|| {
            let mut effects = 0;
            if let Ok(places) = environment.placed_effects(Call::Shell(&text), &mut |_, _| effects += 1) {
                assert_eq!(places.len(), effects);
                assert!(
                    places
                        .iter()
                        .enumerate()
                        .all(|(own, place)| (own + 1..=effects).contains(&place.sees_until))
                );
            }
            effects
        });
        count += traced.unwrap_or_else(|_| panic!("{text:?}"));
    }
    assert!(count > 4_000, "{count}");
    Ok(())
}

#[test]
fn a_folder_that_is_copied_over_and_over_passes_a_limit() -> std::io::Result<()> {
    let project = tempfile::tempdir()?;
    for file in 0..100 {
        std::fs::write(project.path().join(file.to_string()), "")?;
    }
    let environment = Environment::new(project.path(), project.path())?;
    let is_followed = |turns: usize| {
        let command = format!("for i in {{1..{turns}}}; do rsync -a ./ {}$i; done", "x".repeat(200));
        environment.effects(Call::Shell(&command), &mut |_| ControlFlow::Continue(())).is_ok()
    };
    assert!(is_followed(3) && !is_followed(40));
    Ok(())
}
