"""How a run went, for people and as data."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from pydantic_core import to_jsonable_python

from deftool.assistant.display import brief
from deftool.core import Call, plain
from deftool.evaluation.cases import Case, ExpectedCall
from deftool.evaluation.scoring import Score
from deftool.evaluation.values import kind_of

NO_CALL = "no call"
TOKEN_ROWS = 20


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One case, put to the model once. `error` is why the model could not answer."""

    case: Case
    calls: tuple[Call, ...]
    reply: str
    score: Score
    seconds: float
    error: str | None = None

    @property
    def ok(self) -> bool:
        return self.score.ok and not self.error


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    """`str` gives what `deftool test` prints. `tokens` is an estimate for each tool's definition."""

    model: str
    attempts: tuple[Attempt, ...]
    tokens: Mapping[str, int]

    @property
    def passed(self) -> int:
        return sum(attempt.ok for attempt in self.attempts)

    @property
    def pass_rate(self) -> float:
        return self.passed / len(self.attempts)

    @property
    def confusions(self) -> Counter[tuple[str | None, str | None]]:
        """How often one tool was right and another was called. None stands for no call."""
        pairs: Counter[tuple[str | None, str | None]] = Counter()
        for attempt in self.attempts:
            wanted = Counter(call.name for call in attempt.score.missing)
            called = Counter(call.name for call in attempt.score.wrong)
            if not attempt.error:
                pairs.update(zip_longest((wanted - called).elements(), (called - wanted).elements()))
        return pairs

    def as_data(self) -> dict[str, Any]:
        """What `deftool test --json` prints."""
        confusions = self.confusions.most_common()
        data = {
            "model": self.model,
            "passed": self.passed,
            "total": len(self.attempts),
            "pass_rate": self.pass_rate,
            "attempts": [_attempt_data(attempt) for attempt in self.attempts],
            "confusions": [{"expected": wanted, "called": called, "times": n} for (wanted, called), n in confusions],
            "tokens": self.tokens,
        }
        return dict(to_jsonable_python(data, inf_nan_mode="null"))

    def __str__(self) -> str:
        misses = Counter("\n".join(_miss(attempt)) for attempt in self.attempts if not attempt.ok)
        parts = [text + (f"\n  ({times} times)" if times > 1 else "") for text, times in misses.items()]
        if confusions := self.confusions.most_common():
            rows = [f"  {wanted or NO_CALL} -> {called or NO_CALL}: {n}" for (wanted, called), n in confusions]
            parts.append("\n".join(["Confusions (expected -> called):", *rows]))
        largest = Counter(self.tokens).most_common(TOKEN_ROWS)
        rows = [f"  {count:5,} {name}" for name, count in largest]
        if more := len(self.tokens) - len(largest):
            rows.append(f"  and {more} smaller")
        parts.append("\n".join([f"Tokens in the definitions (about {sum(self.tokens.values()):,} in all):", *rows]))
        percent = 100 * self.passed // len(self.attempts)  # Rounded down, so that 100% means no miss.
        parts.append(f"{self.passed} of {len(self.attempts)} passed ({percent}%) with {self.model}.")
        return plain("\n\n".join(parts))

    def __repr__(self) -> str:
        return f"<Report: {self.passed} of {len(self.attempts)} passed>"


def _attempt_data(attempt: Attempt) -> dict[str, Any]:
    return {
        "line": attempt.case.line,
        "say": attempt.case.say,
        "ok": attempt.ok,
        "expected": [{"name": call.name, "arguments": call.arguments} for call in attempt.case.calls],
        "calls": [{"name": call.name, "arguments": call.arguments} for call in attempt.calls],
        "reply": attempt.reply,
        "error": attempt.error,
        "seconds": round(attempt.seconds, 3),
    }


def _miss(attempt: Attempt) -> Iterator[str]:
    case = attempt.case
    yield f"{case.path}:{case.line}: {brief(case.say)}" if case.path else brief(case.say)
    yield f"  expected  {'; '.join(map(_written, case.calls)) or NO_CALL}"
    yield f"  called    {'; '.join(map(_written, attempt.calls)) or NO_CALL}"
    if attempt.reply:
        yield f"  said      {brief(attempt.reply)}"
    if attempt.error:
        yield f"  error     {attempt.error}"


def _written(call: Call | ExpectedCall) -> str:
    if not isinstance(call.arguments, Mapping):
        return f"{call.name}({'…' if call.arguments is None else call.arguments})"
    return f"{call.name}({', '.join(f'{key}={_shown(value)}' for key, value in call.arguments.items())})"


def _shown(value: Any) -> str:
    match kind_of(value):
        case "any":
            return "…"
        case "pattern":
            return f"/{value['pattern']}/"
    return json.dumps(value, ensure_ascii=False, default=str)
