//! Commands that analyse rules.
