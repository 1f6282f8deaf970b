-------------------------------- MODULE Ddic --------------------------------
(* How one layer decides one request, as a state machine.

   Every norm is about the requested action, and its agent lies on one line of roles that ends in the
   requesting agent, so a deeper norm is inside a shallower one. Overrides, dated testimony, arguments,
   conditions, doubt and layers are outside this model. *)
EXTENDS Naturals, Sequences

CONSTANTS MaxNorms, DepthCount, CodeCount

VARIABLES
    phase,
    norms,      \* the norms that apply
    declared,   \* whether the action is declared: the answers still possible
    orders,     \* the codePrevalence list: the lists still possible
    wins,       \* the meetings settled so far
    verdict

vars == <<phase, norms, declared, orders, wins, verdict>>

(* Two reductions keep the state space small and lose no case. Norms are collected in sorted order, so
   each multiset appears once. And `declared` and `orders` narrow to one member only in the step that
   reads them, so a run that never does stands for all their members. *)

Modalities == <<"permitted", "obligatory", "forbidden">>
Codes == 1..CodeCount
NoCode == 0     \* an axiom belongs to no code
Norms == [modality : 1..3, depth : 1..DepthCount, code : 0..CodeCount]
SortKey(norm) == (norm.code * (DepthCount + 1) + norm.depth) * 4 + norm.modality

Lists == UNION {[1..length -> Codes] : length \in 0..CodeCount}
Orders == {list \in Lists : \A i \in DOMAIN list : \A j \in DOMAIN list : list[i] = list[j] => i = j}

\* Listed codes outrank unlisted ones, which tie.
Outranks(order, a, b) ==
    \E i \in DOMAIN order : order[i] = a /\ \A j \in 1..i : order[j] # b

\* Norms are named by their positions.
All == DOMAIN norms
Modality(n) == Modalities[norms[n].modality]
Axioms == {n \in All : norms[n].code = NoCode}
Prohibitions == {n \in All : Modality(n) = "forbidden"}
Allowances == All \ Prohibitions
Opposed == (Allowances \X Prohibitions) \cup (Prohibitions \X Allowances)

Verdict(decision, reason, obligatory) == [decision |-> decision, reason |-> reason, obligatory |-> obligatory]
Pending == Verdict("none", "none", FALSE)
Forbid(reason) == Verdict("FORBIDDEN", reason, FALSE)
Undecided(reason) == Verdict("UNDECIDABLE", reason, FALSE)
Permit(reason, winners) == Verdict("PERMITTED", reason, \E p \in winners : Modality(p) = "obligatory")

Beats(a, b, reasons) == \E reason \in reasons : <<a, b, reason>> \in wins
Unbeaten(reasons) == {p \in Allowances : \A f \in Prohibitions : Beats(p, f, reasons)}
AllLose(reasons) == \A p \in Allowances : \E f \in Prohibitions : Beats(f, p, reasons)
AnyReason == {"specificity", "prevalence"}

-----------------------------------------------------------------------------

Init ==
    /\ phase = "filter"
    /\ norms = <<>>
    /\ declared = BOOLEAN
    /\ orders = Orders
    /\ wins = {}
    /\ verdict = Pending

Finish(result) == phase' = "done" /\ verdict' = result
Continue(next) == phase' = next /\ verdict' = verdict

Collect ==
    /\ phase = "filter"
    /\ Len(norms) < MaxNorms
    /\ \E norm \in Norms :
        /\ IF norms = <<>> THEN TRUE ELSE SortKey(norms[Len(norms)]) <= SortKey(norm)
        /\ norms' = Append(norms, norm)
    /\ UNCHANGED <<phase, declared, orders, wins, verdict>>

Filter ==
    /\ phase = "filter"
    /\ IF norms = <<>>
       THEN \E answer \in declared :
            /\ declared' = {answer}
            /\ Finish(IF answer THEN Forbid("closed_world") ELSE Undecided("no_applicable_norm"))
       ELSE declared' = declared /\ Continue("axioms")
    /\ UNCHANGED <<norms, orders, wins>>

AxiomVerdict ==
    CASE Axioms \subseteq Prohibitions -> Forbid("moral_axiom")
      [] Axioms \subseteq Allowances -> Permit("moral_axiom", Axioms)
      [] OTHER -> Undecided("contradictory_axioms")

ConsultAxioms ==
    /\ phase = "axioms"
    /\ IF Axioms = {} THEN Continue("preemption") ELSE Finish(AxiomVerdict)
    /\ UNCHANGED <<norms, declared, orders, wins>>

Deeper(a, b) == norms[a].depth > norms[b].depth

Preempt ==
    /\ phase = "preemption"
    /\ wins' = {<<pair[1], pair[2], "specificity">> : pair \in {pair \in Opposed : Deeper(pair[1], pair[2])}}
    /\ Continue("prevalence")
    /\ UNCHANGED <<norms, declared, orders>>

Unsettled == {pair \in Opposed : ~Beats(pair[1], pair[2], AnyReason) /\ ~Beats(pair[2], pair[1], AnyReason)}
Prevailing(order) == {pair \in Unsettled : Outranks(order, norms[pair[1]].code, norms[pair[2]].code)}

Prevail ==
    /\ phase = "prevalence"
    /\ IF Unsettled = {}
       THEN UNCHANGED <<orders, wins>>
       ELSE \E order \in orders :
            /\ orders' = {order}
            /\ wins' = wins \cup {<<pair[1], pair[2], "prevalence">> : pair \in Prevailing(order)}
    /\ Continue("result")
    /\ UNCHANGED <<norms, declared>>

Result ==
    IF Prohibitions = {} THEN Permit("uncontested", Allowances)
    ELSE IF Allowances = {} THEN Forbid("uncontested")
    ELSE IF Unbeaten({"specificity"}) # {} THEN Permit("specificity", Unbeaten(AnyReason))
    ELSE IF Unbeaten(AnyReason) # {} THEN Permit("prevalence", Unbeaten(AnyReason))
    ELSE IF AllLose({"specificity"}) THEN Forbid("specificity")
    ELSE IF AllLose(AnyReason) THEN Forbid("prevalence")
    ELSE Undecided("unresolved_conflict")

Conclude ==
    /\ phase = "result"
    /\ Finish(Result)
    /\ UNCHANGED <<norms, declared, orders, wins>>

Step == Collect \/ Filter \/ ConsultAxioms \/ Preempt \/ Prevail \/ Conclude

\* Only a finished run may stand still, so one that is stuck anywhere else is a deadlock.
Next == Step \/ (phase = "done" /\ UNCHANGED vars)

Spec == Init /\ [][Next]_vars /\ WF_vars(Step)

-----------------------------------------------------------------------------

Done == phase = "done"
Decides(decision) == verdict.decision = decision

HasVerdictExactlyWhenDone == Done <=> verdict.decision \in {"PERMITTED", "FORBIDDEN", "UNDECIDABLE"}

ConsistentAxiomDecides ==
    Done => \A a \in Axioms :
        (\A b \in Axioms : (Modality(a) = "forbidden") = (Modality(b) = "forbidden")) =>
            /\ Decides(IF Modality(a) = "forbidden" THEN "FORBIDDEN" ELSE "PERMITTED")
            /\ verdict.reason = "moral_axiom"

ContradictoryAxiomsAreUndecidable ==
    (Done /\ Axioms \cap Allowances # {} /\ Axioms \cap Prohibitions # {}) => Decides("UNDECIDABLE")

OnlyProhibitionsForbid == (Done /\ norms # <<>> /\ Allowances = {}) => Decides("FORBIDDEN")

ClosedWorldForbids == (Done /\ norms = <<>> /\ TRUE \in declared) => Decides("FORBIDDEN")

TwoDefeasible == Done /\ Len(norms) = 2 /\ Axioms = {}

DeeperPermissionWins ==
    TwoDefeasible => \A p \in Allowances : \A f \in Prohibitions :
        norms[p].depth > norms[f].depth => Decides("PERMITTED")

DeeperProhibitionWins ==
    TwoDefeasible => \A p \in Allowances : \A f \in Prohibitions :
        norms[f].depth > norms[p].depth => Decides("FORBIDDEN")

EqualDepthAndCodeIsUndecidable ==
    TwoDefeasible => \A p \in Allowances : \A f \in Prohibitions :
        (norms[p].depth = norms[f].depth /\ norms[p].code = norms[f].code) => Decides("UNDECIDABLE")

\* The order of the tests in Result hides no second answer.
NeverBothPermittedAndForbidden == phase = "result" => (Unbeaten(AnyReason) = {} \/ ~AllLose(AnyReason))

\* The same decision without meetings: keep the deepest norms, then those of the highest code, and see
\* whether they agree.
Deepest == {n \in All : \A m \in All : norms[n].depth >= norms[m].depth}
Rank(order, n) ==
    IF \E i \in DOMAIN order : order[i] = norms[n].code
    THEN CHOOSE i \in DOMAIN order : order[i] = norms[n].code
    ELSE CodeCount + 1
Strongest(order) == {n \in Deepest : \A m \in Deepest : Rank(order, n) <= Rank(order, m)}
Consensus(chosen) ==
    CASE chosen \subseteq Allowances -> "PERMITTED"
      [] chosen \subseteq Prohibitions -> "FORBIDDEN"
      [] OTHER -> "UNDECIDABLE"

StrongestNormsDecide ==
    (Done /\ norms # <<>> /\ Axioms = {}) => \A order \in orders : Decides(Consensus(Strongest(order)))

EveryRunEnds == <>Done

=============================================================================
