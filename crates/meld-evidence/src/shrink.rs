//! Makes a failing case small enough to read.

use ddic_engine::Request;

use crate::{RequestParts, RuleText};

/// Removes layers, forms, options and parts of the request for as long as `fails` stays true.
///
/// `fails` also meets rule bases that do not compile, and should answer `false` for them.
pub fn shrink(
    mut rules: RuleText,
    request: &Request<'_>,
    fails: impl Fn(&RuleText, &Request<'_>) -> bool,
) -> (RuleText, Request<'static>) {
    let mut parts = RequestParts::from(request);
    loop {
        let before = (rules.clone(), parts.clone());
        let request = Request::from(parts.clone());
        let rules_fail = |rules: &RuleText| fails(rules, &request);
        thin(&mut rules, |rules| &mut rules.layers, rules_fail);
        let counts = rules.layers.iter().map(|layer| layer.files.len()).enumerate();
        let files: Vec<_> =
            counts.flat_map(|(layer, count)| (0..count).map(move |file| (layer, file))).collect();
        for &(layer, file) in &files {
            thin(&mut rules, |rules| &mut rules.layers[layer].files[file].forms, rules_fail);
        }
        for &(layer, file) in &files {
            for form in 0..rules.layers[layer].files[file].forms.len() {
                for shorter in without_an_option(&rules.layers[layer].files[file].forms[form]) {
                    let mut smaller = rules.clone();
                    smaller.layers[layer].files[file].forms[form] = shorter;
                    if rules_fail(&smaller) {
                        rules = smaller;
                    }
                }
            }
        }
        thin(&mut rules, |rules| &mut rules.settings, rules_fail);
        let parts_fail = |parts: &RequestParts| fails(&rules, &parts.clone().into());
        thin(&mut parts, |parts| &mut parts.roles, parts_fail);
        thin(&mut parts, |parts| &mut parts.arguments, parts_fail);
        thin(&mut parts, |parts| &mut parts.named, parts_fail);
        thin(&mut parts, |parts| &mut parts.context, parts_fail);
        thin(&mut parts, |parts| &mut parts.records, parts_fail);
        if parts.history.is_some() {
            thin(&mut parts, |parts| parts.history.get_or_insert_default(), parts_fail);
        }
        if before.0 == rules && before.1 == parts {
            return (rules, parts.into());
        }
    }
}

/// Removes ever shorter stretches from one list in `case`.
fn thin<Case: Clone, Item>(
    case: &mut Case,
    list: impl Fn(&mut Case) -> &mut Vec<Item>,
    fails: impl Fn(&Case) -> bool,
) {
    let mut stretch = list(case).len();
    while stretch > 0 {
        let mut end = list(case).len();
        while end > 0 {
            let start = end.saturating_sub(stretch);
            let mut smaller = case.clone();
            list(&mut smaller).drain(start..end);
            if fails(&smaller) {
                *case = smaller;
            }
            end = start;
        }
        stretch /= 2;
    }
}

fn without_an_option(form: &str) -> Vec<String> {
    let starts: Vec<usize> =
        form.match_indices(" :").map(|(start, _)| start).chain(form.rfind(')')).collect();
    starts.windows(2).map(|option| format!("{}{}", &form[..option[0]], &form[option[1]..])).collect()
}
