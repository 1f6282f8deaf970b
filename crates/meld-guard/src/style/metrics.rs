//! Counting prose.

use ddic_engine::Metric;

use super::prose::{sentences, words};

pub(super) struct Sentence {
    pub(super) words: usize,
    long_words: usize,
    commas: usize,
    dashes: usize,
    is_question: bool,
    /// Whether it starts with the same word as the sentence before it.
    repeats_opener: bool,
}

pub(super) type Paragraph = Vec<Sentence>;

pub(super) fn count(paragraphs: &[String]) -> Vec<Paragraph> {
    let mut previous_opener = None;
    let mut count_sentence = |text: &str| {
        let opener = words(text).next().map(str::to_lowercase);
        let ending = text.chars().rev().take_while(|character| !character.is_alphanumeric());
        let is_long = |word: &&str| word.chars().filter(|letter| letter.is_alphabetic()).count() >= 12;
        // Neither the comma in `1,5` nor the dash in `3–5` is punctuation.
        let outside_numbers = |mark: char| {
            let is_in_number = |at: usize| {
                text[..at].ends_with(char::is_numeric)
                    && text[at + mark.len_utf8()..].starts_with(char::is_numeric)
            };
            text.match_indices(mark).filter(|&(at, _)| !is_in_number(at)).count()
        };
        let typed_dashes = text.split_whitespace().filter(|word| *word == "-" || word.contains("--")).count();
        Sentence {
            words: words(text).count(),
            long_words: words(text).filter(is_long).count(),
            commas: outside_numbers(','),
            dashes: outside_numbers('—') + outside_numbers('–') + typed_dashes,
            is_question: ending.into_iter().any(|character| character == '?'),
            repeats_opener: std::mem::replace(&mut previous_opener, opener.clone()) == opener,
        }
    };
    paragraphs.iter().map(|text| sentences(text).into_iter().map(&mut count_sentence).collect()).collect()
}

/// `None` if there is no sentence, or the metric is unknown.
pub(super) fn measure(metric: Metric, paragraphs: &[Paragraph]) -> Option<f64> {
    let sum = |part: fn(&Sentence) -> usize| paragraphs.iter().flatten().map(part).sum::<usize>() as f64;
    let (sentences, words) = (sum(|_| 1), sum(|sentence| sentence.words));
    let share = |test: fn(&Sentence) -> bool| {
        100.0 * paragraphs.iter().flatten().filter(|sentence| test(sentence)).count() as f64 / sentences
    };
    let value = match metric {
        Metric::SentenceLengthMean => words / sentences,
        Metric::SentenceLengthVariation => {
            let mean = words / sentences;
            let squares = paragraphs.iter().flatten().map(|sentence| (sentence.words as f64 - mean).powi(2));
            (squares.sum::<f64>() / sentences).sqrt() / mean
        }
        Metric::LongSentenceShare => share(|sentence| sentence.words > 30),
        Metric::ShortSentenceShare => share(|sentence| sentence.words <= 8),
        Metric::ParagraphLengthMean => words / paragraphs.len() as f64,
        Metric::SentencesPerParagraph => sentences / paragraphs.len() as f64,
        Metric::LongWordRate => 100.0 * sum(|sentence| sentence.long_words) / words,
        Metric::CommasPerSentence => sum(|sentence| sentence.commas) / sentences,
        Metric::DeepSentenceShare => share(|sentence| sentence.commas >= 3),
        Metric::OpenerRepeatShare => share(|sentence| sentence.repeats_opener),
        Metric::QuestionRate => share(|sentence| sentence.is_question),
        Metric::DashesPerThousand => 1000.0 * sum(|sentence| sentence.dashes) / words,
        _ => return None,
    };
    value.is_finite().then_some(value)
}
