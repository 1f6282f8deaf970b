//! Regular expressions whose Unicode classes cost next to nothing.
//!
//! An automaton for `\w` spells out some 800 ranges in UTF-8, each time that `\w` occurs. Yet a pattern tells
//! only a few groups of characters apart: here, word characters and all others. So each class keeps its ASCII
//! and one representative of each group, and a text has its other characters replaced by their representatives.
//! For a text in ASCII, which most are, there is a second automaton with no groups at all.

use std::collections::HashMap;
use std::sync::OnceLock;

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

/// The most memory that one pattern's automaton may take.
const MAX_AUTOMATON_BYTES: usize = 10 << 20;
const FIRST_NON_ASCII: char = '\u{80}';

#[derive(Default)]
pub(super) struct LazyRegex {
    for_ascii: OnceLock<Option<Regex>>,
    for_unicode: OnceLock<Option<Box<(Regex, Alphabet)>>>,
}

impl LazyRegex {
    /// `None` if the automaton cannot be built.
    pub(super) fn is_match(&self, source: &str, text: &str) -> Option<bool> {
        if text.is_ascii() {
            let regex = self.for_ascii.get_or_init(|| build(&regex_syntax::parse(source).ok()?, &[]));
            return Some(regex.as_ref()?.is_match(text));
        }
        let built = self.for_unicode.get_or_init(|| build_for_unicode(source).map(Box::new));
        let (regex, alphabet) = built.as_deref()?;
        Some(regex.is_match(&alphabet.rewrite(text)))
    }
}

/// Whether the engine can build a regular expression, so that the compiler can refuse what would fail.
#[cfg(feature = "write")]
pub fn can_build_regex(source: &str) -> bool {
    // The automaton for ASCII is the smaller one.
    build_for_unicode(source).is_some()
}

fn build_for_unicode(source: &str) -> Option<(Regex, Alphabet)> {
    let pattern = regex_syntax::parse(source).ok()?;
    let alphabet = Alphabet::of(&pattern);
    Some((build(&pattern, &alphabet.representatives())?, alphabet))
}

fn build(pattern: &Hir, representatives: &[char]) -> Option<Regex> {
    let limits =
        Regex::config().nfa_size_limit(Some(MAX_AUTOMATON_BYTES)).which_captures(WhichCaptures::Implicit);
    let singles = representatives.iter().map(|&character| ClassUnicodeRange::new(character, character));
    let kept = ClassUnicode::new(singles.chain([ClassUnicodeRange::new('\0', '\x7f')]));
    Regex::builder().configure(limits).build_from_hir(&narrow(pattern, &kept)).ok()
}

/// The pattern with its classes cut down to the characters that a rewritten text can hold.
fn narrow(pattern: &Hir, kept: &ClassUnicode) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(|part| narrow(part, kept)).collect();
    match pattern.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut narrowed = class.clone();
            narrowed.intersect(kept);
            // A class such as `.` is small as it is, and many representatives would make it large.
            if narrowed.ranges().len() > class.ranges().len() + 8 {
                pattern.clone()
            } else {
                Hir::class(Class::Unicode(narrowed))
            }
        }
        HirKind::Repetition(Repetition { min, max, greedy, sub }) => Hir::repetition(Repetition {
            min: *min,
            max: *max,
            greedy: *greedy,
            sub: narrow(sub, kept).into(),
        }),
        HirKind::Capture(capture) => narrow(&capture.sub, kept),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        _ => pattern.clone(),
    }
}

/// The characters past ASCII, in ranges: the first of each range, and its group's representative.
struct Alphabet(Box<[(char, char)]>);

impl Alphabet {
    fn of(pattern: &Hir) -> Alphabet {
        let mut classes: Vec<ClassUnicode> = Vec::new();
        collect_classes(pattern, &mut classes);
        if pattern.properties().look_set().contains_word_unicode()
            && let Ok(word) = regex_syntax::parse(r"\w")
        {
            collect_classes(&word, &mut classes);
        }
        classes.sort_unstable_by(|one, other| one.ranges().cmp(other.ranges()));
        classes.dedup();

        // Where each class starts and stops. Sweeping over these gives the classes that hold each range.
        let mut edges: Vec<(char, Option<usize>)> = vec![(FIRST_NON_ASCII, None)];
        for (index, class) in classes.iter().enumerate() {
            for range in class.iter().filter(|range| range.end() >= FIRST_NON_ASCII) {
                edges.push((range.start().max(FIRST_NON_ASCII), Some(index)));
                edges.extend((range.end()..=char::MAX).nth(1).map(|after| (after, Some(index))));
            }
        }
        edges.sort();
        let mut inside: Vec<usize> = Vec::new();
        let mut groups: HashMap<Vec<usize>, char, foldhash::fast::RandomState> = HashMap::default();
        let mut ranges: Vec<(char, char)> = Vec::new();
        for edges in edges.chunk_by(|one, other| one.0 == other.0) {
            for class in edges.iter().filter_map(|edge| edge.1) {
                match inside.binary_search(&class) {
                    Ok(position) => _ = inside.remove(position),
                    Err(position) => inside.insert(position, class),
                }
            }
            let Some(&(first, _)) = edges.first() else { continue };
            let known = groups.get(&inside).copied();
            if known.is_none() {
                groups.insert(inside.clone(), first);
            }
            ranges.push((first, known.unwrap_or(first)));
        }
        Alphabet(ranges.into())
    }

    fn representatives(&self) -> Vec<char> {
        self.0.iter().filter(|(first, representative)| first == representative).map(|range| range.0).collect()
    }

    fn rewrite(&self, text: &str) -> String {
        let mut rewritten = String::with_capacity(text.len());
        let mut rest = text;
        loop {
            let (ascii, tail) = rest.split_at(ascii_length(rest));
            rewritten.push_str(ascii);
            let mut characters = tail.chars();
            let Some(character) = characters.next() else { return rewritten };
            let after = self.0.partition_point(|&(first, _)| first <= character);
            rewritten.push(self.0.get(after.wrapping_sub(1)).map_or(character, |range| range.1));
            rest = characters.as_str();
        }
    }
}

/// How many bytes at the start of a text are ASCII.
fn ascii_length(text: &str) -> usize {
    let whole = text.as_bytes().as_chunks::<32>().0.iter().take_while(|chunk| chunk.is_ascii()).count() * 32;
    whole + text.bytes().skip(whole).take_while(u8::is_ascii).count()
}

/// Adds the pattern's classes, and a class of its own for each literal character past ASCII.
fn collect_classes(pattern: &Hir, classes: &mut Vec<ClassUnicode>) {
    match pattern.kind() {
        HirKind::Class(Class::Unicode(class)) => classes.push(class.clone()),
        HirKind::Literal(literal) => {
            for character in
                String::from_utf8_lossy(&literal.0).chars().filter(|character| !character.is_ascii())
            {
                classes.push(ClassUnicode::new([ClassUnicodeRange::new(character, character)]));
            }
        }
        other => other.subs().iter().for_each(|part| collect_classes(part, classes)),
    }
}

#[cfg(test)]
mod tests {
    use super::{LazyRegex, Regex};

    #[test]
    fn narrowed_patterns_match_as_the_whole_ones_do() {
        let parts = [
            r"\w",
            r"\W",
            r"\d",
            r"\s",
            r"\b",
            r"\B",
            ".",
            "é",
            "ß",
            "k",
            "(?i:k)",
            "(?i:s)",
            "(?i:É)",
            "[^é]",
            r"\p{Greek}",
            "[α-ω]",
            "(?:é|λ+)",
            "^",
            "$",
            r"(?-u:\b)",
            r"(?-u:\w)",
            r"[\u{d7ff}-\u{e000}]",
            r"[^\u{10ffff}]",
        ];
        let letters = [
            'a',
            'k',
            ' ',
            '1',
            'é',
            'É',
            'ß',
            'ſ',
            '\u{212a}',
            'λ',
            'Ω',
            '٣',
            '’',
            '\u{a0}',
            '\u{80}',
            '字',
            '😀',
            '\u{d7ff}',
            '\u{e000}',
            '\u{10ffff}',
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..150 {
            let source: String = (0..random.usize(1..4))
                .map(|_| {
                    format!(
                        "(?:{}){}",
                        random.choice(parts).unwrap(),
                        random.choice(["", "", "+", "?"]).unwrap()
                    )
                })
                .collect();
            let (whole, narrowed) = (Regex::new(&source).unwrap(), LazyRegex::default());
            for _ in 0..60 {
                let text: String = (0..random.usize(..4)).map(|_| random.choice(letters).unwrap()).collect();
                assert_eq!(
                    narrowed.is_match(&source, &text),
                    Some(whole.is_match(&text)),
                    "{source} on {text:?}"
                );
            }
        }
    }

    #[test]
    fn a_long_run_of_word_characters_fits() {
        let (regex, source) = (LazyRegex::default(), r"^\w{1,255}$");
        assert_eq!(regex.is_match(source, &"字".repeat(255)), Some(true));
        assert_eq!(regex.is_match(source, &"字".repeat(256)), Some(false));
        assert_eq!(regex.is_match(source, "it’s"), Some(false));
    }
}
