"""Decides what an AI agent may do, from rules written in MELD, and guards its tools."""

from meld_rules._approval import Approval
from meld_rules._call import Call
from meld_rules._constitution import Constitution, ConstitutionContext, halt_on_reject, merge_layers
from meld_rules._errors import ApprovalRequired, CompileError, LoadError, PolicyReject
from meld_rules._guard import Guard
from meld_rules._native import Judgement, PlanVerdict, Rules, Verdict

__all__ = [
    "Approval",
    "ApprovalRequired",
    "Call",
    "CompileError",
    "Constitution",
    "ConstitutionContext",
    "Guard",
    "Judgement",
    "LoadError",
    "PlanVerdict",
    "PolicyReject",
    "Rules",
    "Verdict",
    "halt_on_reject",
    "merge_layers",
]
