//! Bounds on the work that one call may cause.

use std::fmt;

/// A bound that a call passed. Its effects are then not all known, so it must be refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Bytes of shell text, or of one expanded word.
    Length,
    /// Depth of compound commands, substitutions, wrappers and function calls.
    Nesting,
    /// Substitutions in one text.
    Substitutions,
    /// Words that expansion produces, in all.
    Words,
    /// Bytes that are parsed or that expansion produces, in all.
    Text,
    /// Commands followed, counting each turn of a loop.
    Commands,
    /// Files and folders visited.
    Files,
}

impl Limit {
    /// The most that is allowed.
    pub const fn maximum(self) -> usize {
        match self {
            Limit::Length => 1 << 20,
            Limit::Nesting => 32,
            Limit::Substitutions => 4096,
            Limit::Words => 500_000,
            Limit::Text => 32 << 20,
            Limit::Commands => 50_000,
            Limit::Files => 1_000_000,
        }
    }

    pub(crate) fn check(self, amount: usize) -> Step {
        if amount > self.maximum() { Err(Stop::Limit(self)) } else { Ok(()) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let maximum = self.maximum();
        match self {
            Limit::Length => {
                write!(formatter, "the command, or a word in it, is longer than {maximum} bytes")
            }
            Limit::Nesting => write!(formatter, "the command is nested too deeply"),
            Limit::Substitutions => write!(formatter, "the command has more than {maximum} substitutions"),
            Limit::Words => write!(formatter, "the command expands to more than {maximum} words"),
            Limit::Text => write!(formatter, "the command expands to more than {maximum} bytes"),
            Limit::Commands => write!(formatter, "the command takes more than {maximum} steps to follow"),
            Limit::Files => write!(formatter, "the call reaches more than {maximum} files"),
        }
    }
}

impl std::error::Error for Limit {}

/// Why tracing ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The caller has seen enough.
    Cancelled,
    Limit(Limit),
}

pub(crate) type Step<T = ()> = Result<T, Stop>;
