"""Who publishes to a topic or a queue, and who listens. The publisher is the provider."""

import re
from collections.abc import Iterator

from graph.model.ports import End, Role
from ingest.code.contracts.texts import Texts
from ingest.code.contracts.tracing import Bound, Tracer
from ingest.code.forms import RECORD, Call, Form

_BROKERS = {
    "kafka": "kafka|sarama|faust",
    "amqp": "amqp|rabbit|pika|lapin|kombu",
    "nats": r"\bnats",
    "redis": "redis|jedis",
    "mqtt": "mqtt",
    "pulsar": "pulsar",
    "jms": r"\bjms",
    "pubsub": "pubsub",
    "sqs": r"\bs[qn]s",
    "rocketmq": "rocketmq",
    "nest": "nestjs/microservices",
}
_PUBLISHES = re.compile(
    r"(?:basic_?)?publish(?:_?async|withcontext)?|send(?:toqueue|_and_wait|batch)?|convertandsend|produce(?:async)?"
    r"|producer(?:record|message)|writer(?:config)?|message|to|emit|create_?producer|syncsend"
)
_LISTENS = re.compile(
    r"[pq]?(?:ueue|han)?subscribe(?:sync|topics|async)?|(?:basic_?)?consume(?:partition|withcontext|async)?"
    r"|(?:aio)?kafkaconsumer|(?:set|add)queuenames|readerconfig|(?:kafka|rabbit|jms|sqs|rocketmqmessage)listener"
    r"|(?:event|message)pattern|queue_?bind|bindqueue"
)
_NAMED_BY = ("topic", "topics", "routing_key", "routingkey", "queue", "queues", "subject", "channel", "destination")
_NAME = re.compile(r"(?:[\w.:/*#>+-]|\$?\{[^\s]*?\})+")


def _broker_in(words: str) -> str:
    return next((name for name, pattern in _BROKERS.items() if re.search(pattern, words)), "")


class Topics:
    def __init__(self, tracer: Tracer, texts: Texts) -> None:
        self._tracer = tracer
        self._texts = texts

    def of(self, bound: Bound, call: Call) -> Iterator[End]:
        name, path = call.name.lower(), bound.frame.path
        role: Role | None = (
            "provides" if _PUBLISHES.fullmatch(name) else "consumes" if _LISTENS.fullmatch(name) else None
        )
        if role is None:
            return
        words = f"{name} {self._tracer.words(path, call.callee)}"
        # Names such as `send` say too little, unless the receiver is known to be a broker's.
        is_messaging = re.search(r"publish|subscribe|consume|produce|queue|listener|pattern", words)
        broker = _broker_in(words) or (
            _broker_in(" ".join(self._tracer.facts.imports(path)).lower()) if is_messaging else ""
        )
        routing = self._routing(bound, call) if broker == "amqp" else []
        for text in self._names(bound, call, broker) if broker else ():
            if _NAME.fullmatch(text) and not re.fullmatch(r"\{\w*\}", text):
                yield End(kind="topic", role=role, name=text, method=broker, line=call.line, uses=routing)

    def _names(self, bound: Bound, call: Call, broker: str) -> list[str]:
        name = call.name.lower()
        given = list(call.arguments)
        if given and re.fullmatch(r"(?i)\{\^?(?:ctx|context|background|todo)\}", self._texts.first(bound.at(given[0]))):
            del given[0]
        for record in [bound.at(call), *self._tracer.follow(bound.at(next(iter(given), None)))]:
            is_holder = isinstance(record.form, Call) and (record.form is call or record.form.name == RECORD)
            if is_holder and isinstance(record.form, Call) and (named := self._given(record, record.form)):
                return named
        if name in ("message", "writer", "writerconfig", "readerconfig"):
            inner = call.keyword("topicpartition")
            return self._given(bound, inner) if isinstance(inner, Call) else []
        if "bind" in name:  # a queue, an exchange and a key, in each library's own order
            return self._first_of(bound, *(given[1:3] if bound.frame.path.endswith(".go") else given[2:0:-1]))
        has_exchange = broker == "amqp" and ("publish" in name or (name == "convertandsend" and len(given) > 2))
        return self._first_of(bound, *(given[1::-1] if has_exchange else [*given[:1], call.keyword("value")]))

    def _routing(self, bound: Bound, call: Call) -> list[str]:
        """AMQP's exchange, and the queue that a binding ties to it."""
        name, given = call.name.lower(), call.arguments[call.name.endswith("WithContext") :]
        if "bind" in name:
            place = 2 if bound.frame.path.endswith(".go") else 1
            forms = [call.argument(place, "exchange"), call.argument(0, "queue")]
        else:
            has_exchange = "publish" in name or (name == "convertandsend" and len(given) > 2)
            forms = [call.keyword("exchange") or next(iter(given if has_exchange else ()), None)]
        return ["" if each is None else self._texts.first(bound.at(each)) for each in forms]

    def _given(self, bound: Bound, call: Call) -> list[str]:
        has_key = call.keyword("exchange") is not None
        return self._first_of(
            bound, call.keyword("routing_key", "routingkey"), call.keyword(*(("exchange",) if has_key else _NAMED_BY))
        )

    def _first_of(self, bound: Bound, *forms: Form) -> list[str]:
        found = (list(filter(None, self._texts.of(bound.at(each)))) for each in forms if each is not None)
        return next(filter(None, found), [])
