//! Time against rule count, on logarithmic axes, as SVG.

use super::report::{grouped, in_unit, seconds};

const LEFT: f64 = 70.0;
const RIGHT: f64 = 520.0;
const TOP: f64 = 50.0;
const BOTTOM: f64 = 350.0;
const LABEL_HEIGHT: f64 = 18.0;

// An image cannot know the theme of the page around it. These mid-tones show on both white and near-black.
const INK: &str = "#767f89";
const COLOURS: [&str; 4] = ["#2f81f7", "#d1650f", "#a266e0", "#259a52"];

/// One engine's seconds for a decision, by rule count.
pub(super) struct Curve {
    pub(super) name: &'static str,
    pub(super) points: Vec<(usize, f64)>,
}

impl Curve {
    pub(super) fn new(name: &'static str) -> Curve {
        Curve { name, points: Vec::new() }
    }

    /// The time at `size`. Where there is none it is NaN, which meets no target.
    pub(super) fn at(&self, size: usize) -> f64 {
        self.points.iter().find(|point| point.0 == size).map_or(f64::NAN, |point| point.1)
    }
}

/// The lowest and highest of the values' logarithms.
fn logarithmic_range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.map(f64::log10).fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

fn text(x: f64, y: f64, anchor: &str, colour: &str, words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{colour}">{words}</text>"#)
}

fn grid_line(path: String) -> String {
    format!(r#"<path d="{path}" stroke="{INK}" stroke-opacity="0.3"/>"#)
}

/// Draws curves that all have the same sizes, each labelled at its end.
pub(super) fn draw(curves: &[Curve]) -> String {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let (fewest, most) = logarithmic_range(points().map(|point| point.0 as f64));
    let (fastest, slowest) = logarithmic_range(points().map(|point| point.1));
    let (lowest, highest) = (fastest.floor(), slowest.ceil());
    let x = |size: usize| LEFT + ((size as f64).log10() - fewest) / (most - fewest) * (RIGHT - LEFT);
    let y = |time: f64| BOTTOM - (time.log10() - lowest) / (highest - lowest) * (BOTTOM - TOP);

    let title = "Time for one decision (lower is faster; both axes logarithmic)";
    let mut parts = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="780" height="405" viewBox="0 0 780 405" role="img" font-family="system-ui, sans-serif" font-size="14">"#.to_owned(),
        format!("<title>{title}</title>"),
        text(LEFT, TOP - 24.0, "start", INK, title),
        text((LEFT + RIGHT) / 2.0, BOTTOM + 44.0, "middle", INK, "rules"),
    ];
    for power in lowest as i32..=highest as i32 {
        let time = 10_f64.powi(power);
        let (scaled, unit) = in_unit(time);
        parts.push(grid_line(format!("M{LEFT} {:.1}H{RIGHT}", y(time))));
        parts.push(text(LEFT - 10.0, y(time) + 5.0, "end", INK, &format!("{scaled:.0} {unit}")));
    }
    for &(size, _) in curves.iter().take(1).flat_map(|curve| &curve.points) {
        parts.push(grid_line(format!("M{:.1} {TOP}V{BOTTOM}", x(size))));
        parts.push(text(x(size), BOTTOM + 22.0, "middle", INK, &grouped(size)));
    }

    let mut labels = Vec::new();
    for (curve, colour) in curves.iter().zip(COLOURS.into_iter().cycle()) {
        let mut corners = Vec::new();
        for &(size, time) in &curve.points {
            corners.push(format!("{:.1},{:.1}", x(size), y(time)));
            parts.push(format!(
                r#"<circle cx="{:.1}" cy="{:.1}" r="3.5" fill="{colour}"/>"#,
                x(size),
                y(time)
            ));
        }
        parts.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2.5"/>"#,
            corners.join(" ")
        ));
        labels.extend(curve.points.last().map(|&(_, time)| (time, curve.name, colour)));
    }
    // From the top down, each label makes way for the one above it.
    labels.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut baseline = 0.0_f64;
    for (time, name, colour) in labels {
        baseline = (y(time) + 5.0).max(baseline + LABEL_HEIGHT);
        parts.push(text(RIGHT + 12.0, baseline, "start", colour, &format!("{name}: {}", seconds(time))));
    }
    parts.join("\n") + "\n</svg>\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tenfold_is_an_equal_step() {
        let svg = draw(&[Curve { name: "MELD", points: vec![(10, 2e-8), (100, 2e-7), (1_000, 2e-6)] }]);
        assert!(svg.contains(r#"points="70.0,319.9 295.0,219.9 520.0,119.9""#), "{svg}");
        assert!(
            svg.contains(">10 ns<") && svg.contains(">10 µs<") && svg.contains(">MELD: 2.00 µs<"),
            "{svg}"
        );
    }
}
