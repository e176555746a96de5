"""Which names tell that their value is a secret.

`password` always does. `key`, `token` and `pass` have other meanings in training, so the word
before them decides: `wandb_key` is a secret, and `sort_key` is none. After a word that is not
known here, the value is hidden unless it is plainly harmless.
"""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import lru_cache

_OWNERS = (
    "api|access|secret|private|auth|oauth|bearer|refresh|session|security|licen[cs]e|ssh|gpg|tls"
    "|ssl|signing|encryption|master|admin|root|account|subscription|service|client|consumer|app|bot"
    "|deploy|login|db|database|sql|mysql|pg|postgres|redis|mongo|smtp|mail|ftp|proxy|sas|s3|aws|gcp"
    "|azure|google|hf|hub|huggingface|hugging_face|wandb|comet|neptune|mlflow|clearml|kaggle"
    "|open_?ai|anthropic|cohere|gemini|git_?hub|git_?lab|gh|slack|discord|telegram"
)
_SECRET = (
    r"(secret|passw(or)?d|pass_?(phrase|code)|credential|web_?hook|authori[sz]ation"
    r"|(?<![a-z])(pwd|cred|cookie|jwt|conn(ection)?_?str(ing)?|sentry[_.]dsn"
    rf"|({_OWNERS})[_.]?(key|token|pass|auth|pat|pw)|(key|token)s?[_.]({_OWNERS})))s?"
)
_NAMES_A_SECRET = re.compile(rf"{_SECRET}(\.|$)")
_MENTIONS_A_SECRET = re.compile(rf"{_SECRET}(?![a-z])")
_AMBIGUOUS = re.compile(
    r"(?:([a-z0-9]+)[_.]|^)(key|token|pass|auth|pw)(?:_?[0-9]+|[_.]value|_str)?$"
)
# What stands before an ambiguous word in an ordinary setting.
_ORDINARY = re.compile(
    "pad|padding|[bes]os|eo[dt]|unk|unknown|oov|sep|cls|class|mask|blank|start|end|stop|special"
    "|placeholder|initializer|instance|prefix|suffix|next|last|first|second|per|think|image|img"
    "|audio|video|text|caption|prompt|question|answer|response|label|target|source|input|output"
    "|feature|sort|group|split|index|primary|cache|monitor|metric|loss|score|model|dataset|stage"
    "|state|dict|checkpoint|ckpt|obs|query|rng|prng|random|seed|low|high|band|forward|backward"
)
_WORD_BREAK = re.compile(r"[^A-Za-z0-9.]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

_NO_VALUE = re.compile(
    r"(?i)|null|none|true|false|yes|no|on|off|\[\]|\{\}|-?[0-9]*\.[0-9]+|[0-9.]+e-[0-9]+"
)
# A count, or a token of a vocabulary.
_HARMLESS = re.compile(r"-?[0-9]{1,7}|.{1,5}|.?<\S{1,30}>|\[[A-Z_]{1,12}[0-9]?\]")
_IDENTIFIER = re.compile(r"[A-Z]?[a-z]{1,12}([_/.][A-Z]?[a-z]{1,12}){0,3}")


class Verdict(Enum):
    """What a name alone tells of its value."""

    ORDINARY = auto()
    SECRET_UNLESS_WORD = auto()  # `cond_key: caption` and `secret_loss: mse` stay
    SECRET_UNLESS_COUNT = auto()  # `register_token: 4` and `api.tokens: 2048` stay
    SECRET = auto()


def is_secret(name: str, value: str) -> bool:
    """Tell whether `name` makes a secret of `value`."""
    verdict = verdict_on(name)
    if verdict is Verdict.ORDINARY or _NO_VALUE.fullmatch(value):
        return False
    if verdict is Verdict.SECRET:
        return True
    if verdict is Verdict.SECRET_UNLESS_WORD and _IDENTIFIER.fullmatch(value):
        return False
    return not _HARMLESS.fullmatch(value)


@lru_cache(maxsize=1 << 14)
def verdict_on(name: str) -> Verdict:
    """Judge a name in any spelling: `apiKey`, `API-KEY`, or with its sections `api/key`."""
    sections = re.split(r"[./]", name[-300:])
    name = ".".join(_WORD_BREAK.sub("_", one).strip("_").lower() for one in sections)
    if _NAMES_A_SECRET.search(name):
        return Verdict.SECRET_UNLESS_COUNT if name.endswith("tokens") else Verdict.SECRET
    if (ambiguous := _AMBIGUOUS.search(name)) and not _ORDINARY.fullmatch(ambiguous[1] or ""):
        return Verdict.SECRET_UNLESS_WORD if ambiguous[2] == "key" else Verdict.SECRET_UNLESS_COUNT
    return Verdict.SECRET_UNLESS_WORD if _MENTIONS_A_SECRET.search(name) else Verdict.ORDINARY
