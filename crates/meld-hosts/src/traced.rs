//! What is known of a tool's effects beside their requests.

use ddic_engine::Status;
use meld_effects::Place;
use meld_guard::Placement;

/// Filled by [`Caller::effects`](crate::Caller::effects).
#[derive(Default)]
pub struct Traced {
    /// Why no rules can allow the call, if that is so.
    pub ban: Option<&'static str>,
    /// For each thing that the tool is asked to do, the places of its effects.
    pub(crate) places: Vec<Vec<Place>>,
}

impl Traced {
    /// One for each effect.
    pub fn placements(&self) -> Vec<Placement> {
        if let [only] = &self.places[..] {
            return only.iter().enumerate().map(|(own, place)| placement(own, place)).collect();
        }
        // Of several paths, addresses or commands, the host may take any, and in any order.
        let count = self.places.iter().map(Vec::len).sum();
        let unsure = |place: &Place| Placement {
            sees_until: count,
            on_success: Status::Unknown,
            on_failure: Status::Unknown,
            ..placement(0, place)
        };
        self.places.iter().flatten().map(unsure).collect()
    }

    /// The same, and then one for each of the `count` names under which the tool itself is an action.
    pub(crate) fn placements_with_tools(&self, count: usize) -> Vec<Placement> {
        let mut placements = self.placements();
        for _ in 0..count {
            let own = placement(placements.len(), &Place::default());
            placements.push(Placement { on_success: Status::Ok, on_failure: Status::Failed, ..own });
        }
        placements
    }
}

fn placement(own: usize, place: &Place) -> Placement {
    Placement {
        succeeded: place.succeeded(own).collect(),
        sees_until: place.sees_until.max(own + 1),
        sees_itself: place.repeats,
        on_success: if place.succeeds_with_call { Status::Ok } else { Status::Unknown },
        on_failure: if place.fails_with_call { Status::Failed } else { Status::Unknown },
        outlives_call: place.outlives_call,
    }
}
