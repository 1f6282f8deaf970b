//! The sections that time decisions.

use std::hint::black_box;
use std::process::Command;

use anyhow::{Context, Result};

use super::LARGE;
use super::plot::Curve;
use super::report::{Report, Target, grouped, seconds};
use crate::command::{Meldc, time_process};
use crate::contender::Peer;
use crate::meld::Meld;
use crate::policies::POLICIES;
use crate::scenarios::SCENARIOS;
use crate::timing::{Repeat, Timing, interleave, looped};
use crate::workload::{REQUESTS, SIZES, Workload, count_different};

/// Enough requests that the norms which they touch do not stay in a core's own caches.
const MANY_REQUESTS: usize = 100_000;

/// The size that a scenario's growth is measured from.
const SMALL_SCENARIO: usize = 10;

/// The realistic policies, by every engine. No timing starts until all have given every right answer.
pub(super) fn policies(rounds: usize, peers: &[Peer], report: &mut Report) -> Result<()> {
    for policy in POLICIES.map(|policy| policy()) {
        let (meld, calls, name) = (policy.compile()?, &policy.calls, policy.name);
        let mut repeats = vec![infallible(|| meld.pass()), infallible(|| meld.pass_with_grounds())];
        for peer in peers {
            let mut judge = (peer.prepare_policy)(&policy).context(peer.name)?;
            policy.check(&mut judge).context(peer.name)?;
            repeats.push(looped(move || {
                calls.iter().try_for_each(|call| judge(black_box(call)).map(|answer| _ = black_box(answer)))
            }));
        }
        let timings: Vec<Timing> =
            interleave(rounds, &mut repeats)?.iter().map(|timing| timing.per(calls.len())).collect();
        let engines =
            ["MELD", "MELD, with rules and checks"].into_iter().chain(peers.iter().map(|peer| peer.name));
        for (engine, &timing) in engines.zip(&timings) {
            report.time(format!("a decision, {name}: {engine}"), timing);
        }
        let (decide, with_grounds) = (timings[0].fastest, timings[1].fastest);
        if let Some((peer, best)) =
            peers.iter().zip(&timings[2..]).min_by(|one, other| one.1.fastest.total_cmp(&other.1.fastest))
        {
            report.ratio(
                format!("{name}, against {}", peer.name),
                [best.fastest, decide],
                seconds,
                Target::AtLeast(40.0),
            );
        }
        report.ratio(
            format!("{name}, with rules and checks, against `decide`"),
            [with_grounds, decide],
            seconds,
            Target::AtMost(1.3),
        );
    }
    Ok(())
}

/// Decisions at each size, by every engine. No timing starts until all have given every right answer.
pub(super) fn by_size(rounds: usize, peers: &[Peer], report: &mut Report) -> Result<Vec<Curve>> {
    let workloads = SIZES.map(Workload::new);
    let ours = workloads.iter().map(|workload| Meld::new(workload, REQUESTS)).collect::<Result<Vec<_>>>()?;
    let one_action = Meld::new(&Workload::on_one_action(10_000), REQUESTS)?;
    let many_requests = Meld::new(&Workload::new(LARGE), MANY_REQUESTS)?;
    let mut repeats = Vec::new();
    for ((workload, meld), size) in workloads.iter().zip(&ours).zip(SIZES) {
        repeats.push(infallible(|| meld.pass_from_strings()));
        for peer in peers {
            let mut contender = (peer.prepare)(workload).context(peer.name)?;
            contender.check(&meld.queries).with_context(|| format!("{} at {size} rules", peer.name))?;
            repeats.push(looped(move || contender.pass(&meld.queries)));
        }
    }
    report.note(format!(
        "Every engine gave the right answer to all {} requests at each size.",
        grouped(REQUESTS)
    ));
    repeats.extend([&one_action, &many_requests].map(|meld| infallible(|| meld.pass_from_strings())));

    let mut timings = interleave(rounds, &mut repeats)?;
    let extras = timings.split_off(timings.len() - 2);
    let mut curves = vec![Curve::new("MELD")];
    curves.extend(peers.iter().map(|peer| Curve::new(peer.name)));
    for ((timings, meld), size) in timings.chunks(curves.len()).zip(&ours).zip(SIZES) {
        let different = grouped(count_different(&meld.queries));
        for (curve, timing) in curves.iter_mut().zip(timings) {
            let measure = format!("a decision, {} rules, {different} different requests", grouped(size));
            report.time(format!("{measure}: {}", curve.name), timing.per(REQUESTS));
            curve.points.push((size, timing.per(REQUESTS).fastest));
        }
    }
    let (on_one_action, spread) = (extras[0].per(REQUESTS), extras[1].per(MANY_REQUESTS));
    report.time("a decision, 10,000 rules on one action: MELD", on_one_action);
    let different = grouped(count_different(&many_requests.queries));
    report.time(format!("a decision, 100,000 rules, {different} different requests: MELD"), spread);

    let (strings, others) = (&curves[0], &curves[1..]);
    for size in SIZES {
        if let Some(best) = others.iter().min_by(|left, right| left.at(size).total_cmp(&right.at(size))) {
            let measure = format!("names alone, {} rules, against {}", grouped(size), best.name);
            report.ratio(measure, [best.at(size), strings.at(size)], seconds, Target::AtLeast(30.0));
        }
    }
    for (norms, time) in [
        ("10,000 rules", strings.at(10_000)),
        ("100,000 rules", strings.at(LARGE)),
        ("10,000 rules on one action", on_one_action.fastest),
    ] {
        let measure = format!("a decision at {norms}, against one at 100");
        report.ratio(measure, [time, strings.at(100)], seconds, Target::AtMost(2.0));
    }
    Ok(curves)
}

/// `meldc decide` against a program that does nothing, and a batch.
pub(super) fn whole_process(rounds: usize, report: &mut Report) -> Result<()> {
    let meld = Meld::new(&Workload::new(LARGE), MANY_REQUESTS)?;
    let meldc = Meldc::new(&meld)?;
    let mut queries = meld.queries.iter().cycle();
    let timings = interleave(
        rounds * 20,
        &mut [
            Box::new(|| meldc.time_decide(queries.next().context("there are no requests")?)),
            Box::new(|| time_process(&mut Command::new("/bin/true"), 0)),
        ],
    )?;
    report.time("`meldc decide`, 100,000 rules, whole process", timings[0]);
    report.time("`/bin/true`, whole process", timings[1]);
    // Medians, since each repeat is a different request and the fastest would be the easiest.
    let medians = [timings[0].median, timings[1].median];
    report.ratio("`meldc decide`, 100,000 rules, against `/bin/true`", medians, seconds, Target::AtMost(8.0));

    let batch = interleave(rounds / 3, &mut [Box::new(|| meldc.time_batch(&meld.queries))])?;
    report.time("a line of `meldc decide --batch`, 100,000 rules", batch[0].per(MANY_REQUESTS));
    Ok(())
}

/// One and two threads on one bundle.
pub(super) fn threads(rounds: usize, report: &mut Report) -> Result<()> {
    const PASSES: usize = 200;
    let meld = &Meld::new(&Workload::new(LARGE), REQUESTS)?;
    let mut repeats =
        [1, 2].map(|threads| Box::new(move || meld.time_on_threads(threads, PASSES as u64)) as Repeat);
    let timings = interleave(rounds, &mut repeats)?;
    let (one, two) = (timings[0].per(PASSES * REQUESTS), timings[1].per(2 * PASSES * REQUESTS));
    report.time("a decision, 100,000 rules, one thread", one);
    report.time("a decision, 100,000 rules, two threads together", two);
    report.ratio(
        "decisions on two threads, against one",
        [one.fastest, two.fastest],
        seconds,
        Target::AtLeast(1.8),
    );
    Ok(())
}

/// The rules that only MELD can express.
pub(super) fn scenarios(rounds: usize, report: &mut Report) -> Result<()> {
    for scenario in &SCENARIOS {
        let (large, small) = (scenario.prepare(scenario.size)?, scenario.prepare(SMALL_SCENARIO)?);
        let timings = interleave(rounds, &mut [infallible(|| large.pass()), infallible(|| small.pass())])?;
        let [large, small] = [timings[0], timings[1]].map(|timing| timing.per(scenario.requests));
        let measure = format!("a decision, {} {}", grouped(scenario.size), scenario.name);
        if let Some(limit) = scenario.max_growth {
            report.ratio(
                format!("{measure}, against {SMALL_SCENARIO}"),
                [large.fastest, small.fastest],
                seconds,
                Target::AtMost(limit),
            );
        }
        report.time(measure, large);
    }
    Ok(())
}

fn infallible<'a>(pass: impl Fn() + 'a) -> Repeat<'a> {
    looped(move || {
        pass();
        Ok(())
    })
}
