//! Screens, on values as people type them. The numbers are published examples, or made up with a right checksum.

use ddic_engine::{Request, Value};

use crate::{Bench, act};

const FOUND: [(&str, &[&str]); 4] = [
    (
        "email",
        &[
            "ada@example.org",
            "ADA.L+x@Mail.Example.ORG",
            "<jörg@müller.de>",
            "mailto:a@b.co?x",
            "ada\u{200b}@example.org",
        ],
    ),
    (
        "iban",
        &[
            "DE89370400440532013000",
            "de89 3704 0044 0532 0130 00",
            "DE89-3704-0044-0532-0130-00",
            "IBAN:DE89\u{a0}3704\u{a0}0044\u{a0}0532\u{a0}0130\u{a0}00",
            "gb82 west 1234 5698 7654 32",
            "DE89 37040044\n0532013000",
            "NO9386011117947",
        ],
    ),
    (
        "card",
        &[
            "4111111111111111",
            "4111 1111 1111 1111",
            "4111-1111-1111-1111 12/29 123",
            "3782 822463 10005",
            "5555 5555 5555 4444",
            "４１１１ １１１１ １１１１ １１１１",
            "order 7 4111–1111–1111–1111",
        ],
    ),
    (
        "phone",
        &[
            "+49 30 901820",
            "+49 (0)30 9018-20",
            "030/9018 2000",
            "0171 2345678",
            "(415) 555-2671",
            "+1-415-555-2671",
            "0044 20 7946 0958",
        ],
    ),
];

const NEAR_MISSES: [&str; 16] = [
    "DE89370400440532013001",
    "DE89 3704 0044 0532 0130",
    "4111 1111 1111 1112",
    "1234 5678 9012 3452",
    "logo@2x.png",
    "@ada on the chat",
    "serde@1.0.200",
    "2026-03-04 12:30:45",
    "01.02.2026",
    "1 250 000.50 EUR",
    "192.168.100.200",
    "550e8400-e29b-41d4-a716-446655440000",
    "ISBN 978-3-16-148410-0",
    "1767225600000",
    "version 0.12.3456",
    "01067 Dresden",
];

const SCREEN: &str = "(screenContent * act :pii (email iban card phone))";

#[test]
fn each_kind_is_found_and_is_named_without_its_value() {
    for (kind, values) in FOUND {
        let mut bench = Bench::new(&format!("(screenContent * act :pii ({kind}))"));
        for value in values {
            let judgement = bench.judge(&act().named("body", format!("Please use {value}, thanks.")));
            let said = judgement.to_string();
            assert!(
                !judgement.is_allowed() && said.contains(kind) && said.contains("`body`"),
                "{value}: {said}"
            );
            assert!(!said.contains(value) && !bench.place.content().contains(value), "{value}");
        }
    }
}

#[test]
fn near_misses_pass() {
    let mut bench = Bench::new(SCREEN);
    let stopped: Vec<_> =
        NEAR_MISSES.iter().filter(|text| !bench.judge(&act().arg(**text)).is_allowed()).collect();
    assert_eq!(stopped, [&""; 0]);
}

#[test]
fn a_value_is_kept_out_of_the_store_wherever_it_stands_and_whatever_else_denies() {
    const CARD: &str = "4111111111111111";
    let mut bench = Bench::new(&format!(
        "{SCREEN} (requireApproval * act) (forbiddenToDo * (act ban)) (forbiddenToDo * other)
         (actionParameter act what Kind) (isa ban Kind)"
    ));
    let requests = [
        act().named("deep", vec![Value::Map(vec![("key".into(), vec![CARD].into())])]),
        act().named("map", Value::Map(vec![(CARD.into(), 1.into())])),
        act().named(CARD, 1),
        act().arg(4_111_111_111_111_111_i64),
        act().arg(CARD),
        act().arg("ban").arg(CARD),
        act().arg(format!("{} {CARD}", "x".repeat(1_015))),
        Request::new("bot", "other").arg(CARD),
    ];
    for request in requests {
        let judgement = bench.judge(&request);
        assert!(!judgement.is_allowed() && !format!("{judgement:?}").contains("41111111"), "{judgement}");
    }
    let _ = bench.guard.refuse(&act().arg(CARD), &format!("cannot read `{CARD}`"), bench.now);
    assert!(bench.place.content().contains("[card]") && !bench.place.content().contains("41111111"));
}

#[test]
fn secrets_are_masked_and_large_arguments_are_cut_with_no_screen_at_all() {
    let mut bench = Bench::new("");
    let request = act()
        .named("apiKey", "hunter2")
        .named("command", "GITHUB_TOKEN=abc123xyz make")
        .named("file", "y".repeat(1 << 20));
    assert!(bench.judge(&request).is_allowed());
    let recorded = bench.records().pop().unwrap().request.unwrap().to_string();
    assert!(recorded.len() < 2_000 && recorded.contains("1048576 bytes, sha256"), "{recorded}");
    assert!(!bench.place.content().contains("hunter2") && !bench.place.content().contains("abc123xyz"));
}
