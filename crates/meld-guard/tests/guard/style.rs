//! The style gate and its measurements.

use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::StyleReport;

use crate::{Bench, act};

/// English sentences of these lengths.
fn prose(lengths: &[usize]) -> String {
    lengths.iter().map(|&words| format!("The{}. ", " word".repeat(words - 1))).collect()
}

fn measured(text: &str, metric: &str) -> f64 {
    StyleReport::of(text, &[]).measurements.iter().find(|one| one.metric == metric).unwrap().value
}

#[test]
fn a_finding_is_high_a_full_band_width_outside() {
    let mut bench = Bench::new("(styleGate * act :profile \"TONE.md\" :mode deny)");
    let almost = [[20; 9].as_slice(), &[19]].concat();
    for (lengths, outcome) in [
        (&[20; 10][..], Deny),
        (&almost, Allow),
        (&[8; 10], Deny),
        (&[9; 10], Allow),
        (&[35, 10, 10, 10], Allow),
        (&[36, 10, 10, 10], Deny),
        (&[59], Allow),
    ] {
        assert_eq!(bench.outcome(&act().arg(prose(lengths))), outcome, "{lengths:?}");
    }
    let said = bench.judge(&act().arg(format!("{}\n\n{}", prose(&[14]), prose(&[30; 3])))).to_string();
    assert!(["paragraph 2", "sent_len_mean", "[12, 16]"].iter().all(|part| said.contains(part)), "{said}");
}

#[test]
fn the_third_denial_in_a_task_goes_to_a_person() {
    let mut bench = Bench::new("(styleGate * act :profile \"TONE.md\" :mode deny)");
    let mut attempt = |task: &'static str, length: usize| {
        bench.outcome(&act().arg(prose(&[length; 4])).context("task", task))
    };
    assert_eq!(
        [("a", 21), ("a", 22), ("b", 22), ("a", 23)].map(|(task, length)| attempt(task, length)),
        [Deny, Deny, Deny, Hold]
    );
}

#[test]
fn other_modes_warn_or_hold_and_a_text_with_no_profile_passes_on_record() {
    let long = act().arg(prose(&[30; 3]));
    assert_eq!(Bench::new("(styleGate * act :profile \"TONE.md\" :mode approval)").outcome(&long), Hold);
    let mut bench = Bench::new("(styleGate * act :profile \"TONE.md\" :mode warn)");
    let warned = bench.judge(&long);
    assert!(warned.is_allowed() && warned.findings.len() == 1);
    bench.edit("(styleGate * act :profile \"TONE.md\" :mode deny)");
    assert_eq!(bench.outcome(&act().arg("Das ist nicht der Ton, den wir wollen und ".repeat(10))), Allow);
    assert!(bench.records().pop().unwrap().findings[0].message.contains("skipped"));
}

#[test]
fn metrics_are_as_counted_by_hand() {
    let text = "# No prose\n\nWe came, saw, ate, and left — quickly. We paid 1,5 internationally?\n\n\
                ```\nno. prose.\n```\n\n| no | prose |\n|--|--|\n| at | all |\n\nThe end came.";
    for (metric, value) in [
        ("sent_len_mean", 14.0 / 3.0),
        ("sent_len_cv", 26.0_f64.sqrt() / 14.0),
        ("long_sent_share", 0.0),
        ("short_sent_share", 100.0),
        ("para_len_mean", 7.0),
        ("sentences_per_para", 1.5),
        ("long_word_rate", 100.0 / 14.0),
        ("commas_per_sentence", 1.0),
        ("deep_sent_share", 100.0 / 3.0),
        ("opener_repeat_share", 100.0 / 3.0),
        ("question_rate", 100.0 / 3.0),
        ("dash_per_1000", 1000.0 / 14.0),
    ] {
        assert!((measured(text, metric) - value).abs() < 1e-9, "{metric} is {}", measured(text, metric));
    }
}

#[test]
fn short_forms_and_ordinals_end_no_sentence() {
    for text in [
        "Dr. Weber kommt am 3. Mai, z. B. mit Nr. 5 bzw. Nr. 6. Das ist gut.",
        "Mr. Li pays 3.50, e.g. Monday, at example.com. That is fine.",
    ] {
        assert_eq!(measured(text, "sentences_per_para"), 2.0, "{text}");
    }
}
