//! Interleaved repeats, so that a noisy moment falls on all sides of a ratio alike.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;

/// One repeat of a measurement. It does its own timing, and so can leave out setting up and cleaning up.
pub(crate) type Repeat<'a> = Box<dyn FnMut() -> Result<Duration> + 'a>;

/// How long one repeat of a fast loop lasts. Were MELD's repeats shorter than its peers', they would slip
/// between interruptions more often.
const REPEAT_LENGTH: Duration = Duration::from_millis(40);

/// The seconds that the repeats of one measurement took.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    pub(crate) fastest: f64,
    pub(crate) median: f64,
}

impl Timing {
    /// The time of one operation, where a repeat made `operations` of them.
    pub(crate) fn per(self, operations: usize) -> Timing {
        Timing { fastest: self.fastest / operations as f64, median: self.median / operations as f64 }
    }
}

/// How long `work` takes, without the dropping of its result.
pub fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    let _result = black_box(work()?);
    Ok(start.elapsed())
}

/// A repeat that runs `pass` once to warm the caches, then gives its mean time over [`REPEAT_LENGTH`].
pub(crate) fn looped<'a>(mut pass: impl FnMut() -> Result<()> + 'a) -> Repeat<'a> {
    Box::new(move || {
        pass()?;
        let (start, mut passes) = (Instant::now(), 0);
        while passes == 0 || start.elapsed() < REPEAT_LENGTH {
            pass()?;
            passes += 1;
        }
        Ok(start.elapsed() / passes)
    })
}

/// Runs every repeat in turn, `rounds` times over and at least once, and gives a timing for each.
pub(crate) fn interleave(rounds: usize, repeats: &mut [Repeat<'_>]) -> Result<Vec<Timing>> {
    let mut samples = vec![Vec::new(); repeats.len()];
    for _ in 0..rounds.max(1) {
        for (repeat, samples) in repeats.iter_mut().zip(&mut samples) {
            samples.push(repeat()?.as_secs_f64());
        }
    }
    let summarise = |mut samples: Vec<f64>| {
        samples.sort_by(f64::total_cmp);
        Timing { fastest: samples[0], median: samples[samples.len() / 2] }
    };
    Ok(samples.into_iter().map(summarise).collect())
}
