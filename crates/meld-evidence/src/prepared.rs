//! One history, with its index in every state that a host can bring about.

use ddic_engine::{Bundle, EarlierCall, History, Known, Status};

/// Histories with the same calls as `history`, each after a word on how it came about.
pub fn prepared_histories(bundle: &Bundle, history: &History) -> [(&'static str, History); 3] {
    let calls: Vec<&EarlierCall> = history.calls().collect();
    // The choices follow from the calls, so that a failure repeats.
    let times = calls.iter().filter_map(|call| call.time);
    let mut random = fastrand::Rng::with_seed(times.fold(calls.len() as i64, i64::wrapping_add) as u64);

    let mut whole: History = calls.iter().copied().cloned().collect();
    whole.prepare(bundle);

    let (indexed, rest) = calls.split_at(random.usize(..=calls.len()));
    let mut partial: History = calls.iter().copied().cloned().collect();
    if random.bool() {
        partial.prepare(bundle);
    }
    partial.truncate(indexed.len());
    partial.prepare(bundle);
    rest.iter().for_each(|&call| partial.push(call.clone()));

    // Calls begin with another status, and end in any order while later ones begin.
    let (mut finished, mut running) = (History::new(), Vec::new());
    let finish = |history: &mut History, position: usize| {
        let call = calls[position];
        if let Some(stored) = history.finish(position, call.status, call.result.clone()) {
            stored.end = call.end;
        }
    };
    for (position, &call) in calls.iter().enumerate() {
        let mut begun = call.clone();
        if random.bool() {
            begun.status = if random.u8(..4) > 0 { Status::Unknown } else { Status::ALL[random.usize(..3)] };
            (begun.result, begun.end) = (Known::Nothing, EarlierCall::RUNNING);
            running.push(position);
        }
        finished.push(begun);
        finished.prepare(bundle);
        if !running.is_empty() && random.bool() {
            finish(&mut finished, running.swap_remove(random.usize(..running.len())));
        }
    }
    running.into_iter().for_each(|position| finish(&mut finished, position));
    if random.bool() {
        finished.prepare(bundle);
    }
    [("prepared", whole), ("prepared in part", partial), ("finished after it was prepared", finished)]
}
