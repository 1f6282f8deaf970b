//! Text from files and arguments never drives the user's terminal.

use crate::scratch::Scratch;

/// Clears the screen in two ways, and rings the bell.
const CONTROLS: &str = "\u{1b}[2J\u{9b}2J\u{7}";

#[test]
#[cfg(unix)]
fn control_characters_are_escaped_by_every_command() {
    let text = format!("x{CONTROLS}");
    let (file, action) = (format!("rules/{text}.meld"), format!("(\"{text}\" \"{text}\")"));
    let rules = format!(
        "(isa \"{text}\"  staff)\n(forbiddenToDo-WRT \"{text}\" staff {action} :because \"{text}\")\n\
         (forbidAggregate \"{text}\" 0)\n(requireApproval * *  :because \"{text}\")\n\
         (expect permitted \"{text}\" {action})\n"
    );
    let request = serde_json::json!({"agent": text, "action": text, "args": [text]});
    let scratch = Scratch::with(&[
        (
            "meld.toml",
            "[[layer]]\nname = \"x\\u001b[2J\"\nrules = ['rules']\n[settings]\nfiles = ['a.yaml']\n",
        ),
        ("a.yaml", "\"x\\e[2J\": \"\\e[2J\"\n"),
        (&file, &rules),
        ("bad.meld", &format!("({text} a) ; {text}\n")),
        ("plan.json", &serde_json::json!({"steps": [request]}).to_string()),
        ("batch.jsonl", &format!("{request}\n{}\n", serde_json::json!({&text: 1}))),
    ]);
    let commands: [(&[&str], i32); 13] = [
        (&["check", "bad.meld"], 1),
        (&["check", &text], 2),
        (&["decide", &text, &action], 1),
        (&["decide", "a", &text], 3),
        (&["decide", "a", &format!("({text}")], 2),
        (&["decide", "--batch", "batch.jsonl"], 0),
        (&["test"], 1),
        (&["inspect"], 0),
        (&["plan", "plan.json"], 1),
        (&["settings"], 0),
        (&["settings", &text], 2),
        (&["fmt", "--check"], 1),
        (&[&text], 2),
    ];
    for (arguments, status) in commands {
        for format in ["text", "json"] {
            let run = scratch.run(&[arguments, &["--format", format]].concat()).exits(status);
            let shown = run.stdout + &run.stderr;
            assert!(!shown.is_empty());
            assert!(
                shown.chars().all(|found| found == '\n' || !found.is_control()),
                "{arguments:?}: {shown:?}"
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_and_their_options() {
    let scratch = Scratch::with(&[]);
    let script = scratch.run(&["completions", "bash"]).exits(0).stdout;
    for (line, completed) in [("meldc ser", "serve\n"), ("meldc audit list --out", "--outcome\n")] {
        let ask = format!(
            "COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _meldc meldc \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD - 1]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        scratch.write("ask.sh", format!("{script}\n{ask}"));
        let output = std::process::Command::new("bash").arg(scratch.path("ask.sh")).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), completed);
    }
}
