//! The checks that read a request's texts.

use ddic_engine::{Pii, Request, StyleProfile};

use crate::judgement::{MAX_FINDINGS, note};
use crate::objection::CheckResult;
use crate::screen::{each_piece, kinds_in};
use crate::style::{MIN_WORDS, StyleReport};

pub(super) fn screen(kinds: &[Pii], request: &Request<'_>, found: &mut Vec<CheckResult>) {
    each_piece(request, &mut |piece| {
        if found.len() < MAX_FINDINGS {
            let kinds = kinds_in(piece.text, kinds).into_iter();
            found.extend(kinds.map(|kind| CheckResult::PersonalData { place: piece.place(), kind }));
        }
    });
}

pub(super) fn measure(
    profiles: &[StyleProfile],
    request: &Request<'_>,
    found: &mut Vec<CheckResult>,
    skipped: &mut Vec<CheckResult>,
) {
    each_piece(request, &mut |piece| {
        // A shorter text has no room for so many words and the spaces between them.
        if piece.text.len() < 2 * MIN_WORDS - 1 {
            return;
        }
        let report = StyleReport::of(piece.text, profiles);
        if report.words < MIN_WORDS {
            return;
        }
        for measurement in report.findings {
            note(found, CheckResult::OffStyle { place: piece.place(), measurement });
        }
        if let Some(cause) = report.skipped {
            note(skipped, CheckResult::StyleSkipped { place: piece.place(), cause });
        }
    });
}
