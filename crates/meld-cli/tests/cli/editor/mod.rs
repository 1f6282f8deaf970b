//! Commands for editors and authors.
