//! Commands that put a coding agent under rules.
