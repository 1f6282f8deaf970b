//! One condition at a time, over histories of two actions. Calls repeat and overlap here far more than generated ones do.

use ddic_engine::{EarlierCall, Request, Status, Value};
use fastrand::Rng;
use meld_evidence::RuleText;
use meld_evidence::differential::{compare, load};

/// None lists a status, or reads one.
const CONDITIONS: [&str; 9] = [
    "(called test :within 3)",
    "(called test :since edit)",
    "(called (test ?file) :since (edit ?file) :within 5)",
    "(called * :since edit)",
    "(= (count (calls test :within 4)) 1)",
    "(> (sum (each (?call (calls (test ?file) :within 4)) (field ?call result.size))) 1)",
    "(present (field (at (calls test) -1) result.size))",
    "(present (field (at (calls test) -1) result.note))",
    "(= (field (at (calls * :since test) 0) args.file) ?file)",
];

fn rules(forms: &[String]) -> RuleText {
    let shared =
        "(permittedToDo-WRT Law * *) (actionParameter test file Path) (actionParameter edit file Path)";
    RuleText::from_forms([&[shared.to_owned()], forms].concat())
}

/// Each condition as a ban, and then each negated. The last rules read facts only for a reason and a key.
pub(crate) fn dense_rules() -> Vec<RuleText> {
    let negated = CONDITIONS.map(|condition| format!("(not {condition})"));
    let conditions = CONDITIONS.into_iter().chain(negated.iter().map(String::as_str));
    let bans = conditions.map(|condition| format!("(forbiddenToDo * (push ?file) :when {condition})"));
    let notes = [
        "(forbiddenToDo * push :because (\"After \" (count (calls edit))))",
        "(limitRate * push :max 1 :per 60 :key (now))",
        "(limitRate * (push ?file) :max 1 :per 60 :key (lookup teams (lookup owners ?file)))",
    ];
    bans.chain(notes.map(String::from)).map(|form| rules(&[form])).collect()
}

pub(crate) fn dense_request(random: &mut Rng) -> Request<'static> {
    let length = random.u32(..7);
    let call = |position: u32| {
        let request = Request::new("ada", random.choice(["test", "edit"]).unwrap());
        let request = request.arg(random.choice(["a", "a", "a", "./a", "b"]).unwrap());
        let result = Value::Map(vec![("size".into(), random.i32(0..3).into()), ("note".into(), "x".into())]);
        let mut call = EarlierCall::new(&request).result(result);
        call.time = Some(if random.u8(..3) == 0 { random.i64(0..10) } else { 4 + i64::from(position) });
        if random.u8(..6) == 0 {
            call.status = random.choice(Status::ALL).unwrap();
        }
        if random.u8(..3) == 0 {
            call.end = random.u32(position + 1..=length);
        }
        call
    };
    let history: ddic_engine::History = (0..length).map(call).collect();
    let request = Request::new("ada", "push").arg("a").time(10).history(history);
    request.lookup("owners", "a", "ada").lookup("teams", "ada", "core")
}

#[test]
fn the_evaluators_agree_on_calls_that_repeat_and_overlap() {
    let mut random = Rng::with_seed(0);
    for rules in dense_rules() {
        let (bundle, reference) = load(&rules).unwrap();
        for _ in 0..100 {
            let request = dense_request(&mut random);
            assert_eq!(compare(&bundle, &reference, &request).err(), None, "{request:?}\n{rules}");
        }
    }
}
