"""The working set: the passages that the views of `find_candidates` would reach in the corpus."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from segue.index.encoder import Floats
from segue.index.postgresql.queries import READ_ROWS, Hit, Queries, Terms
from segue.language.analysis import Analyzer

DEPTH = 50  # of each message's search, by vector and again by terms
KEPT = (60, 15, 15, 5)  # of its best: for the last message, the two before it, and the others
NAMED_TOPICS, MATCHED_TOPICS = 6, 4
KEPT_OF_A_TOPIC = 40
LEADERS = 8  # of the last message's best, which bring their neighbours: an answer may span several
REACH = 5  # neighbours on either side of the passage last used
BACKGROUND = 30  # passages on other matters, beside which a match stands out
DECAY, NAME_DECAY = 0.75, 0.9  # for each message further back


class Findings(NamedTuple):
    """What one message finds, whatever its conversation."""

    vector: Floats
    terms: Terms
    hits: list[Hit]
    by_terms: list[int]
    named: dict[int, float]


def search(queries: Queries, text: str, vector: Floats, analyzer: Analyzer) -> Findings:
    terms, name_terms = queries.terms(analyzer.terms(text))
    by_terms = queries.holding(terms, DEPTH)
    hits = queries.ranked({*queries.nearest(vector, DEPTH), *by_terms}, vector, terms)[: KEPT[0]]
    return Findings(vector, terms, hits, by_terms, queries.named(name_terms, NAMED_TOPICS))


def gather(queries: Queries, findings: Sequence[Findings], least: int) -> set[int]:
    newest_first, last = findings[::-1], findings[-1]
    keys = {*queries.sample(BACKGROUND), *last.by_terms[: KEPT[1]]}
    for age, found in enumerate(newest_first):
        keys.update(hit.key for hit in found.hits[: KEPT[min(age, len(KEPT) - 1)]])
    if len(findings) > 1:
        history = sum((f.vector * DECAY**age for age, f in enumerate(newest_first)), last.vector)
        keys.update(queries.nearest(history, KEPT_OF_A_TOPIC))
        keys.update(queries.around([hit.key for hit in findings[-2].hits[:2]], REACH))

    likeliest = last.hits[:LEADERS]
    for topic, size in sorted(queries.holders(_likeliest_topics(newest_first)).items()):
        if size > READ_ROWS:  # its passages were embedded with its name, so they lie near that
            keys.update(queries.nearest(last.vector + queries.name_vector(topic), KEPT_OF_A_TOPIC))
        elif size > KEPT_OF_A_TOPIC:
            hits = queries.ranked(queries.within(topic), last.vector, last.terms)
            keys.update(hit.key for hit in hits[:KEPT_OF_A_TOPIC])
            likeliest += hits[:2]
        else:
            keys.update(queries.within(topic))
    keys.update(queries.around([hit.key for hit in likeliest], REACH // 2))

    if least > KEPT[0]:
        keys.update(queries.nearest(last.vector, least))
    if least > len(keys):
        keys.update(queries.sample(least))
    # So that a word of the message is unknown to the working set only if it is to the corpus.
    keys.update(queries.one_holder_each(last.terms, keys))
    return keys


def _likeliest_topics(newest_first: Sequence[Findings]) -> set[int]:
    named: dict[int, float] = {}
    matched: dict[int, float] = defaultdict(float)
    for age, found in enumerate(newest_first):
        for topic, score in found.named.items():
            named[topic] = max(named.get(topic, 0), score * NAME_DECAY**age)
        for topic, score in {hit.topic: hit.score for hit in reversed(found.hits)}.items():
            matched[topic] += (score - found.hits[-1].score) * DECAY**age
    return {
        topic
        for scores, count in ((named, NAMED_TOPICS), (matched, MATCHED_TOPICS))
        for topic in sorted(scores, key=scores.__getitem__, reverse=True)[:count]
    }
