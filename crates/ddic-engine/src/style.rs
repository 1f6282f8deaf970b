//! The style profiles that a bundle carries for its `styleGate` checks. The guard does the measuring.

use crate::Number;
use crate::format::codec::codec;

/// How prose in one language should measure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StyleProfile {
    /// `de` or `en`.
    pub language: String,
    /// The range wanted for each metric.
    pub bands: Vec<Band>,
}

/// The range wanted for one metric, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Band {
    /// What is measured.
    pub metric: Metric,
    /// The least value wanted.
    pub low: Number,
    /// The greatest value wanted.
    pub high: Number,
}

/// What a style gate does on a high finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StyleMode {
    /// The action runs, and the finding is recorded.
    Warn,
    /// The action is denied.
    Deny,
    /// The action is held for a person.
    Approval,
}

codec!(struct StyleProfile { language, bands });
codec!(struct Band { metric, low, high });
codec!(enum StyleMode { 0 => Warn, 1 => Deny, 2 => Approval });

macro_rules! metrics {
    ($($tag:literal $variant:ident $name:literal,)+) => {
        /// Something that can be measured of prose.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Metric { $(#[doc = concat!("`", $name, "`.")] $variant,)+ }

        impl Metric {
            /// Every metric.
            pub const ALL: &[Metric] = &[$(Metric::$variant),+];

            /// Its name in a profile.
            pub fn as_str(self) -> &'static str {
                match self { $(Metric::$variant => $name,)+ }
            }
        }

        codec!(enum Metric { $($tag => $variant),+ });
    };
}

metrics! {
    0 SentenceLengthMean "sent_len_mean",
    1 SentenceLengthVariation "sent_len_cv",
    2 LongSentenceShare "long_sent_share",
    3 ShortSentenceShare "short_sent_share",
    4 ParagraphLengthMean "para_len_mean",
    5 SentencesPerParagraph "sentences_per_para",
    6 LongWordRate "long_word_rate",
    7 CommasPerSentence "commas_per_sentence",
    8 DeepSentenceShare "deep_sent_share",
    9 OpenerRepeatShare "opener_repeat_share",
    10 QuestionRate "question_rate",
    11 DashesPerThousand "dash_per_1000",
}
