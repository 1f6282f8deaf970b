use fastrand::Rng;

use super::{merge, read};

const BASE: &str = "
limits: {max_files: 50, strict: true}
terms: [a]
unset:
business:
  price: {floor: 10}
  markets: [NO]
";

#[test]
fn maps_merge_and_everything_else_is_replaced() {
    let merged = merge(&[BASE, "extra: 1\nunset: 2"], &["limits: {max_files: 80}\nterms: [b]"], &[]);
    assert_eq!(merged.faults(), []);
    assert_eq!(merged.value("limits"), "(map (max_files 80) (strict true))");
    assert_eq!(merged.value("terms"), "(b)");
    assert_eq!(merged.written("limits.max_files"), "80");
}

#[test]
fn changing_an_alias_leaves_its_anchor_alone() {
    let merged = merge(&["a: &a {n: 1}\nb: *a"], &["b: {n: 2}"], &["a"]);
    assert_eq!((merged.faults(), &*merged.value("a.n"), &*merged.value("b.n")), (vec![], "1", "2"));
}

#[test]
fn append_extends_a_list() {
    let overlays =
        ["terms: !append [b]", "terms: !append\n  - c", "terms: !append\n- d", "terms: !append\n  # - e"];
    let merged = merge(&[BASE], &overlays, &[]);
    assert_eq!((merged.faults(), &*merged.value("terms")), (vec![], "(a b c d)"));
    assert_eq!(merge(&[BASE], &["terms: !append [b]", "terms: [c]"], &[]).value("terms"), "(c)");
    assert_eq!(merge(&[BASE], &["unset: !append [b]"], &[]).value("unset"), "(b)");
    assert_eq!(merge(&[BASE], &["limits: !append [b]"], &[]).faults(), [("bad-append", "!append [b]")]);
    assert_eq!(merge(&[BASE], &["term: !append [b]"], &[]).faults(), [("new-key", "term")]);
}

#[test]
fn no_overlay_changes_a_locked_key() {
    let cases = [
        ("business.price.floor", "business: {price: {floor: 9}}", "floor"),
        ("business.price.floor", "business: {price: {floor: '10'}}", "floor"),
        ("business.price.floor", "business: {price: {floor: {x: 1}}}", "floor"),
        ("business.price.floor", "business:", "business"),
        ("business.price.floor", "business: {price: [1]}", "price"),
        ("business", "business: {price: {floor: 9}}", "floor"),
        ("business", "business: {price: {ceiling: 99}}", "ceiling"),
        ("business", "business: {markets: !append [SE]}", "markets"),
        ("business", "business: 1", "business"),
        ("unset", "unset: !append [a]", "unset"),
    ];
    for (lock, overlay, fault) in cases {
        let merged = merge(&[BASE], &[overlay], &[lock]);
        assert_eq!(merged.faults(), [("locked-key", fault)], "{overlay}");
        assert_eq!(merged.sources.text(merged.diagnostics[0].labels[0].span), lock);
        assert_eq!(merged.settings.to_value(), read(BASE).settings.to_value());
    }
}

#[test]
fn a_lock_allows_restating_neighbours_and_base_files() {
    let same = "business: {price: {floor: 10.0}, markets: [NO]}";
    assert_eq!(
        merge(&[BASE], &[same, "business: {}", "business: {markets: !append []}"], &["business"]).faults(),
        []
    );
    assert_eq!(merge(&[BASE], &["business: {markets: [SE]}"], &["business.price"]).faults(), []);
    assert_eq!(merge(&["a: 1\nab: 1"], &["ab: 2"], &["a"]).faults(), []);
    assert_eq!(merge(&[BASE, "business: 1"], &[], &["business"]).faults(), []);
}

#[test]
fn a_lock_must_name_a_key_of_the_base_files() {
    let merged = merge(&[BASE], &[], &["busines"]);
    assert_eq!(merged.faults(), [("unknown-lock", "busines")]);
    assert_eq!(merged.diagnostics[0].help.as_deref(), Some("did you mean `business`?"));
    assert_eq!(
        merge(&[BASE], &["late: 1"], &["late"]).faults(),
        [("unknown-lock", "late"), ("new-key", "late")]
    );
}

#[test]
fn an_overlay_is_warned_of_new_keys_and_changed_kinds() {
    let help = |overlay| merge(&[BASE], &[overlay], &[]).diagnostics.remove(0).help.unwrap();
    assert_eq!(help("limits: {max_file: 80}"), "did you mean `max_files`?");
    assert!(help("max_files: 80").contains("`limits.max_files`"));
    let cases = [
        ("limits: {max_file: 80}", "new-key", "max_file"),
        ("other: {a: 1, b: 2}", "new-key", "other"),
        ("limits: {max_files: '80'}", "changed-kind", "'80'"),
        ("limits: {strict: NO}", "changed-kind", "NO"),
        ("limits:\n  # max_files: 80", "changed-kind", "limits"),
    ];
    for (overlay, code, fault) in cases {
        let merged = merge(&[BASE], &[overlay], &[]);
        assert_eq!(merged.faults(), [(code, fault)]);
        assert!(merged.settings.is_complete());
    }
    assert!(!merge(&[BASE], &["limits.max_files: 80"], &[]).settings.is_complete());
}

#[test]
fn a_broken_base_file_causes_no_further_complaints() {
    let merged = merge(&["a: 1\na: 2"], &["b: 1"], &["a"]);
    assert_eq!(merged.faults(), [("duplicate-key", "a")]);
}

fn random_map(random: &mut Rng, depth: usize) -> String {
    let entries = ["a", "b", "c"].map(|key| match random.u8(..8) {
        0..2 => String::new(),
        2..5 if depth < 3 => format!("{key}: {}, ", random_map(random, depth + 1)),
        _ => format!("{key}: {}, ", random.choice(["1", "2", "x", "null", "[1]", "[{a: 2}]"]).unwrap()),
    });
    format!("{{{}}}", entries.concat())
}

#[test]
fn an_empty_overlay_changes_nothing() {
    let mut random = Rng::with_seed(1);
    for _ in 0..100 {
        let (base, overlay) = (random_map(&mut random, 0), random_map(&mut random, 0));
        let without = merge(&[&base], &[&overlay], &[]);
        for empty in ["", "\n", "# none yet\r\n", "---\n", "---\n# none\n...\n", "{}", "\u{feff}"] {
            let with = merge(&[&base], &[empty, &overlay, empty], &[]);
            assert_eq!(
                (with.settings.to_value(), with.faults()),
                (without.settings.to_value(), without.faults())
            );
        }
    }
}

#[test]
fn the_rightmost_value_wins() {
    let mut random = Rng::with_seed(2);
    for _ in 0..300 {
        let texts = [(); 3].map(|()| random_map(&mut random, 0));
        let files = texts.each_ref().map(|text| read(text).settings);
        let merged = merge(&[&texts[0]], &[&texts[1], &texts[2]], &[]).settings;
        for key in files.iter().flat_map(|file| file.keys()).chain(merged.keys()) {
            let above = || key.match_indices('.').map(|(dot, _)| &key[..dot]);
            let last_word = files.iter().rev().find(|file| {
                file.get(&key).is_some()
                    || above().any(|key| file.get(key).is_some_and(|found| found.kind() != "map"))
            });
            let outline =
                |found: &crate::settings::Setting| (found.kind() != "map").then(|| found.to_value());
            assert_eq!(
                merged.get(&key).map(outline),
                last_word.unwrap().get(&key).map(outline),
                "{key} in {texts:?}"
            );
        }
    }
}

#[test]
fn a_lock_objects_exactly_when_the_value_would_change() {
    let mut random = Rng::with_seed(3);
    for _ in 0..300 {
        let (base, overlay) = (random_map(&mut random, 0), random_map(&mut random, 0));
        let (before, unlocked) = (read(&base).settings, merge(&[&base], &[&overlay], &[]).settings);
        let Some(key) = random.choice(before.keys()) else { continue };
        let value = |settings: &crate::settings::Settings| settings.get(&key).map(|found| found.to_value());
        let locked = merge(&[&base], &[&overlay], &[&key]).settings;
        assert_eq!(locked.is_complete(), value(&unlocked) == value(&before), "{key} in {base} and {overlay}");
        assert_eq!(value(&locked), value(&before));
    }
}
