//! Commands that enforce rules and keep their state.
