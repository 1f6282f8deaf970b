//! The figures of one run, as Markdown tables.

use std::fmt;

use crate::timing::Timing;

/// The bound that a ratio should keep.
#[derive(Clone, Copy)]
pub(super) enum Target {
    AtLeast(f64),
    AtMost(f64),
}

pub(super) struct Report {
    notes: Vec<String>,
    ratios: Vec<[String; 5]>,
    times: Vec<[String; 3]>,
}

impl Report {
    /// An empty report that names the machine, and the versions of MELD and of `peers`.
    pub(super) fn new(peers: &[(&str, &str)]) -> Report {
        let mut versions = vec![format!("MELD {}", env!("CARGO_PKG_VERSION"))];
        versions.extend(peers.iter().map(|(name, version)| format!("{name} {version}")));
        let mut notes = vec![format!("{}.", versions.join(", ")), format!("{}.", machine())];
        if cfg!(debug_assertions) {
            notes.push("This is a debug build, so its times mean nothing. Use `--release`.".to_owned());
        }
        Report { notes, ratios: Vec::new(), times: Vec::new() }
    }

    pub(super) fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// Adds the ratio of two figures, which `unit` writes.
    pub(super) fn ratio(
        &mut self,
        measure: impl Into<String>,
        [above, below]: [f64; 2],
        unit: fn(f64) -> String,
        target: Target,
    ) {
        let ratio = above / below;
        let (target, is_met) = match target {
            Target::AtLeast(bound) => (format!("at least {bound}×"), ratio >= bound),
            Target::AtMost(bound) => (format!("at most {bound}×"), ratio <= bound),
        };
        let figures = format!("{} / {}", unit(above), unit(below));
        let met = if is_met { "yes" } else { "NO" };
        self.ratios.push([
            measure.into(),
            figures,
            format!("{}×", three_digits(ratio)),
            target,
            met.to_owned(),
        ]);
    }

    pub(super) fn time(&mut self, measure: impl Into<String>, timing: Timing) {
        self.times.push([measure.into(), seconds(timing.fastest), seconds(timing.median)]);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(formatter, "{note}"))?;
        write_table(formatter, ["Measure", "Figures", "Ratio", "Target", "Met"], &self.ratios)?;
        write_table(formatter, ["Time of", "Fastest", "Median"], &self.times)
    }
}

fn write_table<const COLUMNS: usize>(
    formatter: &mut fmt::Formatter<'_>,
    headings: [&str; COLUMNS],
    rows: &[[String; COLUMNS]],
) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let headings = headings.map(str::to_owned);
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter().chain([&headings]).map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    writeln!(formatter)?;
    for row in [&headings, &widths.map(|width| "-".repeat(width))].into_iter().chain(rows) {
        row.iter().zip(widths).try_for_each(|(cell, width)| write!(formatter, "| {cell:width$} "))?;
        writeln!(formatter, "|")?;
    }
    Ok(())
}

fn machine() -> String {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        processors.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    format!("{}, {cores} logical cores, {}", model.unwrap_or(std::env::consts::ARCH), std::env::consts::OS)
}

fn three_digits(number: f64) -> String {
    let decimals = usize::from(number < 9.995) + usize::from(number < 99.95);
    format!("{number:.decimals$}")
}

/// A time, in the unit that suits it.
pub(super) fn seconds(time: f64) -> String {
    let (scaled, unit) = in_unit(time);
    format!("{} {unit}", three_digits(scaled))
}

/// A time as a number from 1 to 999, where it can be, and its unit.
pub(super) fn in_unit(time: f64) -> (f64, &'static str) {
    let units = [(1e9, "ns"), (1e6, "µs"), (1e3, "ms")].map(|(scale, unit)| (time * scale, unit));
    units.into_iter().find(|&(scaled, _)| scaled < 999.5).unwrap_or((time, "s"))
}

pub(super) fn megabytes(bytes: f64) -> String {
    format!("{} MB", three_digits(bytes / 1e6))
}

/// A count with commas between its thousands.
pub(super) fn grouped(count: usize) -> String {
    if count < 1_000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1_000), count % 1_000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_met_only_on_its_own_side() {
        let mut report = Report::new(&[]);
        for target in
            [Target::AtLeast(40.0), Target::AtLeast(60.0), Target::AtMost(40.0), Target::AtMost(60.0)]
        {
            report.ratio("a decision", [4e-6, 80e-9], seconds, target);
        }
        assert_eq!(report.ratios.iter().map(|row| &row[4]).collect::<Vec<_>>(), ["yes", "NO", "NO", "yes"]);
        assert!(
            report.to_string().contains("| a decision | 4.00 µs / 80.0 ns | 50.0× | at least 40× | yes |")
        );
    }
}
