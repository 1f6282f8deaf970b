//! Measuring prose against a style profile.

mod language;
mod metrics;
mod prose;

use ddic_engine::{Band, Metric, StyleProfile};
use serde::Serialize;

use metrics::{Paragraph, measure};

/// The gate passes a text with fewer words of prose: its averages say nothing.
pub(crate) const MIN_WORDS: usize = 60;
/// A sentence with more words is a high finding under any profile.
const MAX_SENTENCE_WORDS: usize = 35;
/// Keeps a value that lies exactly on an edge from being rounded off it.
const TOLERANCE: f64 = 1e-9;

/// How a text measures.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StyleReport {
    /// How many words of prose it has.
    pub words: usize,
    /// `en`, `de`, `other`, or `None` if its words give no sign.
    pub language: Option<&'static str>,
    /// Why the gate would let it pass unjudged.
    pub skipped: Option<String>,
    /// Every metric.
    pub measurements: Vec<Measurement>,
    /// The high findings. There are none if it is skipped.
    pub findings: Vec<String>,
}

/// One metric of a text.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// Its name in a profile.
    pub metric: &'static str,
    /// Its value for the whole text.
    pub value: f64,
    /// The range that the profile wants.
    pub band: Option<(f64, f64)>,
    /// How far the value lies from that range.
    pub level: Option<Level>,
    /// The paragraph that lies furthest out in the same direction, counted from 1 among those of prose.
    pub paragraph: Option<usize>,
}

/// How far a value lies from its band.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Within it.
    Within,
    /// Outside it, by less than its width.
    Low,
    /// A full width outside it, or more.
    High,
}

impl StyleReport {
    /// Measures Markdown or plain text against the profile for its language.
    pub fn of(text: &str, profiles: &[StyleProfile]) -> StyleReport {
        let prose = prose::paragraphs(&ddic_engine::normalize(text));
        let language = language::detect(prose.iter().flat_map(|paragraph| prose::words(paragraph)));
        let profile =
            profiles.iter().find(|profile| language.is_none_or(|language| language == profile.language));
        let paragraphs = metrics::count(&prose);
        let words = paragraphs.iter().flatten().map(|sentence| sentence.words).sum();
        let band = |metric: Metric| profile?.bands.iter().find(|band| band.metric == metric);
        let measurements: Vec<Measurement> = Metric::ALL
            .iter()
            .filter_map(|&metric| Measurement::of(metric, band(metric), &paragraphs))
            .collect();
        let skipped = match profile {
            _ if words < MIN_WORDS => Some(format!("it has fewer than {MIN_WORDS} words of prose")),
            None => Some("no profile is for its language".to_owned()),
            Some(_) => None,
        };
        let findings =
            measurements.iter().filter_map(Measurement::finding).chain(long_sentences(&paragraphs));
        let findings = if skipped.is_none() { findings.collect() } else { Vec::new() };
        StyleReport { words, language, skipped, measurements, findings }
    }
}

fn long_sentences(paragraphs: &[Paragraph]) -> impl Iterator<Item = String> {
    paragraphs.iter().zip(1..).flat_map(|(paragraph, number): (_, usize)| {
        let long = paragraph.iter().zip(1..).filter(|(sentence, _)| sentence.words > MAX_SENTENCE_WORDS);
        long.map(move |(sentence, place): (_, usize)| {
            let words = sentence.words;
            format!(
                "sentence {place} of paragraph {number} has {words} words, and the most is {MAX_SENTENCE_WORDS}"
            )
        })
    })
}

impl Measurement {
    fn of(metric: Metric, band: Option<&Band>, paragraphs: &[Paragraph]) -> Option<Measurement> {
        let value = measure(metric, paragraphs)?;
        let band = band.map(|band| (band.low.to_f64(), band.high.to_f64()));
        let level = band.map(|(low, high)| match (low - value).max(value - high) {
            distance if distance <= TOLERANCE => Level::Within,
            distance if distance < high - low - TOLERANCE => Level::Low,
            _ => Level::High,
        });
        let paragraph = band.filter(|_| level != Some(Level::Within)).and_then(|(low, _)| {
            let direction = if value < low { 1.0 } else { -1.0 };
            let values = paragraphs.chunks(1).zip(1..);
            let values = values.filter_map(|(one, number)| Some((direction * measure(metric, one)?, number)));
            values.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, number)| number)
        });
        Some(Measurement { metric: metric.as_str(), value, band, level, paragraph })
    }

    fn finding(&self) -> Option<String> {
        let ((low, high), paragraph) =
            self.band.zip(self.paragraph).filter(|_| self.level == Some(Level::High))?;
        let (metric, value) = (self.metric, (self.value * 100.0).round() / 100.0);
        let side = if self.value < low { "below" } else { "above" };
        Some(format!(
            "`{metric}` is {value}, far {side} its band [{low}, {high}], most of all in paragraph {paragraph}"
        ))
    }
}
