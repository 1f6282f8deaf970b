//! The sections that time the five rules about history, in memory and through the guard.

use std::cell::RefCell;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::report::{Report, Target, grouped, seconds};
use crate::command::checkout;
use crate::history::{Guarded, HistoryPeer, InMemory, Limits, Monitor, Step, Trace, check_monitor};
use crate::timing::{Repeat, Timing, interleave, time};

/// The numbers of earlier calls at which the engines are compared.
const SIZES: [usize; 3] = [100, 1_000, 10_000];
/// The numbers of earlier calls between which MELD's time should not grow.
const GROWTH: [usize; 2] = [100, 100_000];
/// A repeat times batches until they add up to this.
const REPEAT_LENGTH: Duration = Duration::from_millis(20);
const RAM_DISK: &str = "/dev/shm";

/// No timing starts until every set-up has given every right answer.
pub(super) fn in_memory(rounds: usize, peer: Option<&HistoryPeer>, report: &mut Report) -> Result<()> {
    let ours = |limits| -> Result<Box<dyn Monitor>> { Ok(Box::new(InMemory::new(limits)?)) };
    check_monitor(&mut *ours(Limits::SHORT)?).context("MELD")?;
    if let Some(peer) = peer {
        let set_ups = || peer.in_memory.iter().chain([&peer.in_part]);
        for (set_up, open) in set_ups() {
            check_monitor(&mut *open()?).with_context(|| format!("{}, {set_up}", peer.name))?;
        }
        for size in SIZES {
            let mut sessions = vec![Sessions::new(ours(Limits::SHORT)?, Limits::SHORT, size)];
            for (_, open) in set_ups() {
                sessions.push(Sessions::new(open()?, Limits::SHORT, size));
            }
            let timings = measure(rounds, &sessions, &[Timed::WithReport])?;
            let place = format!("in memory, {} calls", grouped(size));
            report.time(format!("{place}: MELD"), timings[0]);
            for ((set_up, _), &timing) in set_ups().zip(&timings[1..]) {
                report.time(format!("{place}: {}, {set_up}", peer.name), timing);
            }
            let whole = &timings[1..=peer.in_memory.len()];
            let best = whole.iter().map(|timing| timing.median).fold(f64::INFINITY, f64::min);
            let measure = format!("{place}, against {}", peer.name);
            report.ratio(measure, [best, timings[0].median], seconds, Target::AtLeast(40.0));
        }
    }
    growth(rounds, "in memory", ours, report)
}

/// Both sides flush every commit, which on a RAM disk costs next to nothing.
pub(super) fn guarded(rounds: usize, peer: Option<&HistoryPeer>, report: &mut Report) -> Result<()> {
    let ram_disk = TempDir::new_in(RAM_DISK).with_context(|| format!("cannot write in `{RAM_DISK}`"))?;
    let disk = TempDir::new_in(checkout().join("target"))?;
    let subfolder = |parent: &Path| TempDir::new_in(parent).map(TempDir::keep);
    let ours = |limits, parent: &Path| -> Result<Box<dyn Monitor>> {
        Ok(Box::new(Guarded::new(limits, &subfolder(parent)?)?))
    };
    check_monitor(&mut *ours(Limits::SHORT, ram_disk.path())?).context("MELD")?;
    if let Some(peer) = peer {
        check_monitor(&mut *(peer.durable)(&subfolder(ram_disk.path())?)?).context(peer.name)?;
        for (medium, parent, bound) in [("RAM disk", ram_disk.path(), 4.0), ("disk", disk.path(), 1.0)] {
            for size in SIZES {
                let sessions = [ours(Limits::SHORT, parent)?, (peer.durable)(&subfolder(parent)?)?]
                    .map(|monitor| Sessions::new(monitor, Limits::SHORT, size));
                let timings = measure(rounds, &sessions, &[Timed::WithReport, Timed::WithoutReport])?;
                for (part, pair) in ["", ", no report"].into_iter().zip(timings.chunks(2)) {
                    let place = format!("{medium}, {} calls{part}", grouped(size));
                    report.time(format!("{place}: MELD"), pair[0]);
                    report.time(format!("{place}: {}", peer.name), pair[1]);
                    let measure = format!("{place}, against {}", peer.name);
                    report.ratio(measure, [pair[1].median, pair[0].median], seconds, Target::AtLeast(bound));
                }
            }
        }
    }
    growth(rounds, "RAM disk", |limits| ours(limits, ram_disk.path()), report)
}

fn growth(
    rounds: usize,
    place: &str,
    open: impl Fn(Limits) -> Result<Box<dyn Monitor>>,
    report: &mut Report,
) -> Result<()> {
    let [small, large] = GROWTH;
    for (windows, limits) in [("", Limits::SHORT), (", all in the window", Limits::LONG)] {
        let sessions =
            [Sessions::new(open(limits)?, limits, small), Sessions::new(open(limits)?, limits, large)];
        let timings = measure(rounds, &sessions, &[Timed::WithReport])?;
        let measure = format!("{place}, {} calls{windows}", grouped(large));
        report.time(format!("{measure}: MELD"), timings[1]);
        let medians = [timings[1].median, timings[0].median];
        report.ratio(format!("{measure}, against {small}"), medians, seconds, Target::AtMost(2.0));
    }
    Ok(())
}

/// A timing of one call for each of `parts`, and within that for each of `sessions`.
fn measure(rounds: usize, sessions: &[RefCell<Sessions>], parts: &[Timed]) -> Result<Vec<Timing>> {
    let mut repeats: Vec<Repeat> = Vec::new();
    for &timed in parts {
        for sessions in sessions {
            repeats.push(Box::new(move || sessions.borrow_mut().repeat(timed)));
        }
    }
    interleave(rounds, &mut repeats)
}

/// What the clock covers. A call that runs is reported either way.
#[derive(Clone, Copy)]
enum Timed {
    WithReport,
    WithoutReport,
}

/// Keeps an engine in a session of about `size` earlier calls, though each timed call makes it longer.
struct Sessions {
    monitor: Box<dyn Monitor>,
    limits: Limits,
    size: usize,
    seed: u64,
    trace: Trace,
    /// The calls of this session that were not refused.
    length: usize,
}

impl Sessions {
    fn new(monitor: Box<dyn Monitor>, limits: Limits, size: usize) -> RefCell<Sessions> {
        let trace = Trace::new(limits, 0, Trace::START);
        RefCell::new(Sessions { monitor, limits, size, seed: 0, trace, length: 0 })
    }

    /// The mean time of a call.
    fn repeat(&mut self, timed: Timed) -> Result<Duration> {
        let (mut elapsed, mut calls) = (Duration::ZERO, 0);
        while elapsed < REPEAT_LENGTH {
            if self.length == 0 || self.length >= self.size + self.size / 10 {
                self.restart()?;
            }
            let batch = [self.deal(), self.deal()];
            let steps = batch.as_flattened();
            elapsed += self.time(steps, timed)?;
            calls += u32::try_from(steps.len())?;
        }
        Ok(elapsed / calls)
    }

    fn time(&mut self, steps: &[Step], timed: Timed) -> Result<Duration> {
        if let Timed::WithReport = timed {
            return time(|| steps.iter().try_for_each(|step| self.monitor.run(step)));
        }
        let (mut elapsed, mut is_permitted) = (Duration::ZERO, false);
        for step in steps {
            elapsed += time(|| self.monitor.admit(step).map(|answer| is_permitted = answer))?;
            ensure!(is_permitted == step.is_permitted, "wrong answer to {step:?}");
            if is_permitted {
                self.monitor.report(step)?;
            }
        }
        Ok(elapsed)
    }

    /// Each session has calls of its own, which the processor cannot learn. It stops short of `size` by about half
    /// a batch.
    fn restart(&mut self) -> Result<()> {
        self.monitor.restart()?;
        (self.seed, self.length) = (self.seed + 1, 0);
        self.trace = Trace::new(self.limits, self.seed, self.trace.time());
        while self.length + 20 < self.size {
            self.deal().iter().try_for_each(|step| self.monitor.fill(step))?;
        }
        Ok(())
    }

    fn deal(&mut self) -> [Step; 20] {
        let steps = self.trace.deal();
        self.length += steps.iter().filter(|step| step.is_permitted).count();
        steps
    }
}
