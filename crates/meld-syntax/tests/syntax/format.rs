use crate::source;

pub(crate) fn formatted(text: &str) -> String {
    let (sources, file) = source(text);
    meld_syntax::format(&sources, file).expect("the text has no syntax error")
}

#[test]
fn layout() {
    let text = r#"

;;; Ward rules

(  genls	nurse
     staff )(genls night-nurse nurse)   ; aligned
(genls a b);tight



; About the next form.
(forbiddenToDo-WRT Project * (commit ?files) :when (> (count ?files) (setting limits.max_files_per_commit)) :because "Split the change into smaller commits.")
(permittedToDo-WRT Shop clerk (refund ?amount ?customer) :id small-refund :when (and (<= ?amount (setting refunds.limit)) (not (or (in (field ?customer country) (setting refunds.excluded_countries)) (= (context channel) anonymous-chat))) (present (context ticket))))
(codePrevalence InternationalLaw NationalLaw RegionalLaw ProfessionalCode HospitalPolicy WardPolicy HouseRules Habit)
(expect permitted clerk (refund 5.0 "a \"b\" \d") :context ((ticket T-1000000) (channel telephone) (region north-north-west) (shift night) (supervisor absent)))
(forbiddenToDo nurse ; who

   ; what
   (share medical) :because "two
  lines"
   ; last
   )
; The end."#;
    insta::assert_snapshot!(format!("----- source{text}\n----- formatted\n{}", formatted(text)));
}

#[test]
fn loops_definitions_reasons_and_scenarios() {
    let text = r#"
(define (order) (lookup orders (arg order_id)))
(define (spent ?method) (sum (each (?call (calls refund :within 86400 :status (ok unknown) :args ((method ?method)))) (field ?call args.amount) :where (present (field ?call result)))))
(forbiddenToDo * (exchange ?old ?new) :when (some (?before (each (?id ?old) (field (lookup items ?id) product)) ?after (each (?id ?new) (field (lookup items ?id) product))) (!= ?before ?after)) :because ("Order " (arg order_id) " can exchange an item only for another of the same product, and " (count ?new) " were asked for."))
(forbiddenToDo * (push ?branch) :when (not (called (run cargo (test "--workspace")) :since (alter (glob "crates/**/src/**")) :within 3600 :args ((branch ?branch)))))
(define (fee) (if (and (= (field (lookup customers (arg customer_id)) membership) gold) (< (count (calls refund)) 3)) 0 (* 50 (count (arg bags)))))
(scenario "short" (given bot login) (expect permitted bot pay))
(scenario
  "in parts"

  (stub orders W1 (map (user_id ann) (status delivered) (parcels (7 8 9)) (address "1 Long Road, Far Town")))


  ; Before the login.
  (expect forbidden bot (cancelOrder W1)) ; not yet

  (given bot (findUser "ann@example.org") :result (map (id ann) (tier gold)) :time "2026-01-05T10:00:00Z"))
(scenario ada (ward 7))"#;
    let once = formatted(text);
    assert_eq!(formatted(&once), once);
    insta::assert_snapshot!(once);
}

#[test]
fn a_form_breaks_only_past_100_columns() {
    let form = |width: usize| format!("(a {} :id x)\n", "ä".repeat(width - 10));
    assert_eq!(formatted(&form(100)), form(100));
    assert_eq!(formatted(&form(101)), form(101).replace(" :id", "\n  :id"));
}

#[test]
fn line_endings_follow_the_first_line() {
    assert_eq!(formatted("(a  \"b\nc\") ; d\r\n(e)"), "(a\n  \"b\nc\") ; d\n(e)\n");
    assert_eq!(formatted("\u{feff}; d\r\n\r\n(a  \"b\r\nc\")\n"), "; d\r\n\r\n(a\r\n  \"b\r\nc\")\r\n");
}

#[test]
fn atoms_stay_as_written() {
    let text = "(a\u{308} 5.00 -0 \"x\" \"\\\\ \\d\" “b”)\n";
    assert_eq!(formatted(text), text);
    assert_eq!(formatted(" \n\n"), "");
}

#[test]
fn a_file_with_syntax_errors_is_refused() {
    for (text, code) in [("(a “b”)\n(c", "unclosed-list"), ("(a \"b)\n(c)\n(d \"e)", "runaway-string")] {
        let (sources, file) = source(text);
        let errors = meld_syntax::format(&sources, file).unwrap_err();
        assert_eq!(
            errors.iter().map(|error| (error.code, error.is_error())).collect::<Vec<_>>(),
            [(code, true)]
        );
    }
}
