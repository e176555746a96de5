"""Secrets that show by their look, under any name and anywhere in a text."""

from __future__ import annotations

import re

HIDDEN = "***"

# In each, what the group `kept` matches stays, and the rest is hidden.
_SHAPES = [
    re.compile(shape)
    for shape in (
        # A URL's login, whose password may hold any character; and a login without a scheme.
        r"(?P<kept>://)(?:[^\s/:@]*:(?![0-9]+/)\S{0,300}|[^\s/]+)(?=@)",
        r"(?P<kept>(?<![\w.-])[\w.-]+:)[^\s/]{1,300}(?=@[a-z][\w-]*(?:\.[a-z]|:[0-9]+\b))",
        # A URL's query, and the path of a webhook.
        r"""(?P<kept>://[^\s?'"]{1,2000}\?)[^\s'"]*[^\s'",)\]}]""",
        r"""(?P<kept>://[^\s'"]{0,200}?\b(?:web)?hook[^\s/'"]{0,200}/)[^\s'"]*[^\s'",)\]}]""",
        r"(?P<kept>\b(?:Bearer|bearer) )[\w.~+/=-]{8,}",
        r"(?s)(?P<kept>)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$)",
        # The keys of well-known services, and JSON web tokens.
        r"(?P<kept>)(?<![A-Za-z0-9])(?:"
        r"(?:hf|api_org|gh[pousr]|gsk|r8|npm|[sr]k_live|[sr]k_test)_[A-Za-z0-9]{20,}"
        r"|(?:github_pat_|wandb_v1_|glpat-|nvapi-|pypi-Ag|AIza|ya29\.)[\w.-]{20,}"
        r"|sk-(?=[\w-]{0,40}[A-Za-z0-9]{16}|proj-|ant-)[\w-]+|xox[a-z]-[\w-]{10,}"
        r"|A[KS]IA[A-Z0-9]{16}|dapi[0-9a-f]{32}|(?:bot)?[0-9]{8,10}:[\w-]{35}"
        r"|(?<![_-])eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)",
    )
]
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{24,}")
_UNBROKEN = re.compile(r"[A-Za-z0-9]{6,}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SPEAKABLE = re.compile(r"(?=.{3})(?=.*[aeiouyAEIOU])[A-Z]?[a-z]+")
# A key of Weights & Biases looks like a commit, so only the words before it tell them apart.
_HEX = re.compile(r"(?<![\w/\\@.-])(?:[0-9a-f]{40}|[0-9a-f]{32})(?![\w/\\.-])")
_DIGEST = re.compile(
    r"commit|sha|hash|md5|checksum|digest|fingerprint|etag|rev|ref|git|version|id\b|run|seed", re.I
)


def hide_by_look(name: str, text: str) -> str:
    """Return `text`, the value of `name`, without what looks like a secret."""
    for shape in _SHAPES:
        text = shape.sub(rf"\g<kept>{HIDDEN}", text)

    def unless_digest(found: re.Match[str]) -> str:
        before = f"{name} {found.string[max(0, found.start() - 20) : found.start()]}"
        return found[0] if _DIGEST.search(before) else HIDDEN

    text = _HEX.sub(unless_digest, text)
    return _LONG_WORD.sub(lambda found: HIDDEN if _is_random(found[0]) else found[0], text)


def _is_random(word: str) -> bool:
    """Random letters often change case and make few words, unlike `Wav2Vec2ForPreTraining`."""
    parts = _UNBROKEN.findall(word)
    if all(len(part) < 16 for part in parts):  # a path, or the name of a run
        return False
    letters = "".join(parts)
    capitals = sum(map(str.isupper, letters))
    if len(letters) < 24 or min(capitals, sum(map(str.islower, letters))) < len(letters) / 8:
        return False
    syllables = _SYLLABLE.findall(letters)
    in_words = sum(len(one) for one in syllables if _SPEAKABLE.fullmatch(one))
    return len(letters) < 2.7 * len(syllables) or in_words < len(letters) / 2
