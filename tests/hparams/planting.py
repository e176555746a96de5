"""Made-up secrets, planted at random depths among ordinary settings."""

import json
import string

NAMES = [
    *("wandb_key", "OPENAI_KEY", "slack_token", "MLFLOW_TRACKING_TOKEN", "db_pass", "api_key"),
    *("slack_webhook", "hf_token", "clientSecret", "PGPASSWORD", "aws_secret_access_key", "token"),
    *("X-Api-Key", "acme_key", "credentials", "HF_TOKEN_WRITE", "private-key", "authorization"),
]
SECTIONS = ["trainer", "logger", "init_args", "model", "data", "env", "extra"]
ORDINARY = {
    "max_tokens": "512",
    "tokenizer": "bert-base-uncased",
    "pad_token": "<pad>",
    "sort_key": "length",
}


class Planter:
    """`planted` holds a part of each secret that nothing else holds."""

    def __init__(self, rng, objects=()):
        self.rng, self.planted = rng, []
        self._objects = objects  # each makes an object from a dict of fields

    def settings(self, count):
        found = {f"{self.rng.choice(SECTIONS)}{n}": self._nested() for n in range(count)}
        return {**found, **ORDINARY}

    def found_in(self, content):
        """Return the secrets in some bytes or text."""
        content = content if isinstance(content, bytes) else content.encode()
        return [secret for secret in self.planted if secret.encode() in content]

    def _secret(self, letters=string.ascii_lowercase + string.digits, length=9):
        """By default it looks like nothing, so only its place gives it away."""
        self.planted.append("".join(self.rng.choices(letters, k=length)) + "7")
        return self.planted[-1]

    def _password(self):
        return self._secret() + self.rng.choice(["", "", " ", "!#", ")", "@/"]) + self._secret()

    def _nested(self):
        rng = self.rng
        value = self._leaf()
        for _ in range(rng.randint(0, 4)):
            fields = {"size": rng.randint(1, 9), rng.choice(SECTIONS): value, "mode": "fast"}
            wrap = rng.choice([dict, dict, lambda one: [one], *self._objects])
            value = wrap(fields)
        return value

    def _leaf(self):
        name, secret, password = self.rng.choice(NAMES), self._secret, self._password
        makers = [
            lambda: {name: password()},
            lambda: {name: password(), "project": "cats"},
            lambda: {"secrets": {"first": password()}},
            lambda: {"wandb": {"key": password()}},
            lambda: {"api_keys": [password(), password()]},
            lambda: ["DEBUG=1", f"{name}={password()}"],
            lambda: [{"name": name, "value": password()}],
            lambda: f"python train.py --{name} {secret()} --lr 0.1",
            lambda: f"python train.py --{name}='{password()}'",
            lambda: ["train.py", f"--{name}", secret(), "--lr", "0.1"],
            lambda: json.dumps({name: password()}),
            lambda: f"postgres://ada:{secret()}@/{secret()}@db.example.org:5432/runs",
            lambda: f"https://{secret()}@example.org/repo.git",
            lambda: f"https://example.org/data.tar?sv=1&sig={secret()}",
            lambda: f"https://hooks.example.org/services/{secret()}/{secret()}",
            lambda: f"Bearer {secret()}",
            lambda: f"hf_{secret(string.ascii_letters, 33)}",
            lambda: f"sk-proj-{secret(length=40)}",
            lambda: secret(string.ascii_letters + string.digits, 47),
            lambda: secret("0123456789abcdef", 39),
        ]
        return self.rng.choice(makers)()
