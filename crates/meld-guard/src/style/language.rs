//! Telling German from English by their most common words.

const ENGLISH: &[&str] = &[
    "the", "and", "of", "to", "is", "are", "that", "for", "with", "you", "we", "it", "this", "have", "not",
    "be", "on", "your", "our", "from",
];
const GERMAN: &[&str] = &[
    "der", "die", "das", "und", "ist", "sind", "nicht", "mit", "für", "wir", "sie", "ich", "ein", "eine",
    "zu", "den", "dem", "von", "auf", "im",
];
/// French, Spanish, Italian, Portuguese and Dutch.
const NEIGHBOURS: &[&str] = &[
    "le", "la", "les", "et", "est", "nous", "vous", "une", "que", "el", "los", "y", "de", "por", "il", "di",
    "che", "não", "het", "een",
];

/// `en`, `de` or `other`; `None` if the words give no sign.
pub(super) fn detect<'a>(words: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    let (mut english, mut german, mut other) = (0, 0, 0);
    for word in words.map(str::to_lowercase) {
        let is_latin = word.chars().all(|letter| letter < '\u{370}' || !letter.is_alphabetic());
        english += usize::from(ENGLISH.contains(&word.as_str()));
        german += usize::from(GERMAN.contains(&word.as_str()));
        other += usize::from(NEIGHBOURS.contains(&word.as_str()) || !is_latin);
    }
    let votes = [(other, "other"), (german, "de"), (english, "en")];
    votes.into_iter().max_by_key(|&(count, _)| count).filter(|&(count, _)| count > 0).map(|(_, name)| name)
}
