//! The norms that no test reaches.

use ddic_engine::Norm;
use meld_compile::Expectation;

use crate::Rules;

impl Rules<'_> {
    /// The norms that apply to none of the tests' requests, in the order of files and lines. One that is
    /// merely in doubt has not been exercised: the test would pass whatever it asked of the missing value.
    pub fn unexercised(&self, tests: &[Expectation]) -> Vec<Norm<'_>> {
        let mut is_exercised = vec![false; self.norms.len()];
        for Expectation { request, .. } in tests {
            for norm in self.bundle.applicable(request) {
                is_exercised[self.place(&norm)] |= norm.applies_to(request) == Some(true);
            }
        }
        let idle = self.norms.iter().zip(is_exercised).filter(|&(_, is_exercised)| !is_exercised);
        idle.map(|(norm, _)| *norm).collect()
    }
}
