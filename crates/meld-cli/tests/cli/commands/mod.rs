//! Commands that check, compile and ask rules.
