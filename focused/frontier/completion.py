"""What the crawl must know of every page, worked out for the pages that skipped a built-in pipeline.

A page that was dropped early still shows that a site is a mirror, and what the topic is not.
"""

from dataclasses import replace

from focused.frontier.outcome import Analysis, Decision, Outcome
from focused.frontier.replicas import ReplicaIndex
from focused.relevance import OUTLIER, Judge
from focused.store import Fate


def complete(outcome: Outcome, judge: Judge, replicas: ReplicaIndex) -> Outcome:
    reading, decision = outcome.reading, outcome.decision
    if decision is None and reading.fate and not reading.unchanged:
        decision = _uncollectable(outcome, reading.fate, judge)
    elif decision and decision.document and decision.fate != Fate.REPLICA:
        analysis = decision.analysis or Analysis(decision.document.text, judge.analyse(decision.document))
        decision = replace(decision, analysis=analysis)
        if decision.fate != Fate.ERROR:
            decision = _with_lessons(outcome, decision, judge, replicas)
    return replace(outcome, decision=decision)


def _uncollectable(outcome: Outcome, fate: Fate, judge: Judge) -> Decision:
    decision, document = Decision(fate, outcome.reading.reason, outcome.reading.document), outcome.reading.document
    if fate in (Fate.OTHER_LANGUAGE, Fate.WALL, Fate.ERROR_PAGE) and document:
        # It is judged if its language is wanted later, or a person says that it is a page after all.
        return replace(decision, analysis=Analysis(document.text, judge.analyse(document)))
    if fate != Fate.NOINDEX or document is None:
        return decision
    # Its links may be followed, and their priorities depend on its score.
    sample = judge.analyse(document)
    verdict = judge.judge(sample)
    return replace(decision, score=verdict.score, topic=verdict.topic, analysis=Analysis(document.text, sample))


def _with_lessons(outcome: Outcome, decision: Decision, judge: Judge, replicas: ReplicaIndex) -> Decision:
    address, previous, analysis = outcome.lease.address, outcome.lease.previous, decision.analysis
    assert analysis is not None
    if decision.fate == Fate.NO_TERMS and (original := replicas.check(address.id, address.url, analysis)):
        return replace(decision, fate=Fate.REPLICA, original=original)
    if not (decision.learned or previous):
        given = None if decision.revisable else decision.score
        judge.observe(replace(analysis.sample, given_score=given), seed=address.seed, key=address.id)
    if previous and previous.answer is False:
        return replace(decision, fate=Fate.REJECTED, score=0.0, topic=OUTLIER)
    if decision.topic is None:
        return replace(decision, topic=judge.best_topic(analysis.sample) if decision.fate == Fate.KEPT else OUTLIER)
    return decision
