//! Checks MELD rules and compiles them to a bundle.
