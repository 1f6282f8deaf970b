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
    pub const fn most(self) -> usize {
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
        if amount > self.most() { Err(Stop::Limit(self)) } else { Ok(()) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let most = self.most();
        match self {
            Limit::Length => write!(formatter, "the command, or a word in it, is longer than {most} bytes"),
            Limit::Nesting => write!(formatter, "the command is nested too deeply"),
            Limit::Substitutions => write!(formatter, "the command has more than {most} substitutions"),
            Limit::Words => write!(formatter, "the command expands to more than {most} words"),
            Limit::Text => write!(formatter, "the command expands to more than {most} bytes"),
            Limit::Commands => write!(formatter, "the command takes more than {most} steps to follow"),
            Limit::Files => write!(formatter, "the call reaches more than {most} files"),
        }
    }
}

impl std::error::Error for Limit {}

/// Why tracing ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The caller has seen enough.
    Enough,
    Limit(Limit),
}

pub(crate) type Step<T = ()> = Result<T, Stop>;
