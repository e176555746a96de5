"""What the name of a setting tells: noise, a seed, a batch size, and how much it matters."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from tb_epochs_plugin.conventions.vocabulary import words
from tb_epochs_plugin.hparams.secrets import HIDDEN

_SHORT = {
    **dict.fromkeys(["lr", "lr0", "learning_rate", "base_lr", "init_lr"], "lr"),
    **dict.fromkeys(
        [
            *("per_device_train_batch_size", "per_gpu_train_batch_size", "micro_batch_size"),
            *("train_batch_size", "batch_size", "batchsize", "batch", "bs"),
        ],
        "batch",
    ),
}
_WHOLE_BATCH = ("global_batch_size", "total_batch_size", "effective_batch_size")
_ACCUMULATION = (
    *("accumulate_grad_batches", "gradient_accumulation_steps", "accumulation_steps"),
    *("grad_accum_steps", "grad_accum", "accum_iter"),
)
_BATCH = [name for name, short in _SHORT.items() if short == "batch"]
_LEFT_OPEN = {
    *(("auto_find_batch_size", yes) for yes in ("true", "1")),
    *((name, "auto") for name in (*_BATCH, *_ACCUMULATION, "train_micro_batch_size_per_gpu")),
}
_DEVICES_PER_NODE = ("devices", "num_devices", "gpus", "num_gpus", "n_gpu", "n_gpus")
_PLANNED_STEPS = ("max_steps", "max_train_steps", "num_training_steps", "max_iters")
_PLANNED_EPOCHS = ("max_epochs", "num_train_epochs", "num_epochs", "n_epochs", "epochs")

# Where a training ran and wrote, as opposed to how it learned.
_PLACE = re.compile(
    r"(.*_)?(dir|directory|folder|root|logdir|timestamp|date|datetime|uuid|pid|host|hostname|port)"
    r"|(.*_)?(run|job|trial|exp|experiment|sweep|wandb|task)_?(name|id|num|number)"
    r"|(log|save|out|output|result|results|ckpt|checkpoint)_?(path|file|name)?"
    r"|(start|started|created|launch)_(time|at)|(local|global|node)_rank|resume.*|hub_.*"
    r"|device|gpu|gpu_ids?|(.*_)?workers|verbose|exist_ok|project"
)
_BOOKKEEPING = frozenset(["hydra", "wandb", "logger", "paths"])
_RUN_NAMES = ("name", "version", "id", "time", "comment", "notes", "tags")
STAMP = re.compile(
    r"(?<![0-9])(?:"
    r"20[0-9]{2}([-_./]?)[01][0-9]\1[0-3][0-9](?:[-_T /]{0,2}[0-2][0-9](?:[-_:.]?[0-9]{2}){1,2})?"
    r"|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[0-3][0-9]_[0-9]{2}(?:-[0-9]{2}){2}"
    r"|[0-3][0-9][-_]?[0-3][0-9][-_][0-2][0-9](?:[-_:]?[0-5][0-9]){2}"
    r"|[0-2][0-9]([-:])[0-5][0-9]\2[0-5][0-9]"
    r"|1[4-9][0-9]{8}(?:\.[0-9]+)?"
    r")(?![0-9])"
)
_PATH_OR_ADDRESS = re.compile(r"^(/|~/|\.\.?/|[A-Za-z]:[\\/]|\w+://)| at 0x[0-9a-fA-F]+")


def _leaf(key: str) -> str:
    return key.rpartition(".")[2].lower().replace("-", "_").lstrip("_")


@lru_cache(maxsize=1 << 14)
def is_seed(key: str) -> bool:
    return bool(words(_leaf(key)) & {"seed", "seeds"}) or _leaf(key) == "random_state"


@lru_cache(maxsize=1 << 14)
def is_noise(key: str) -> bool:
    """Tell whether `key` only says where or when a training ran. `model.name` says more."""
    section = key.partition(".")[0].lower()
    return (
        key.lower() in _RUN_NAMES or section in _BOOKKEEPING or bool(_PLACE.fullmatch(_leaf(key)))
    )


def is_noisy(value: str) -> bool:
    """Tell whether `value` is hidden, is a path, or holds a time or an address in memory."""
    if value == HIDDEN:
        return True
    return not _is_number(value) and bool(_PATH_OR_ADDRESS.search(value) or STAMP.search(value))


def _is_number(value: str) -> bool:
    return value.replace(".", "", 1).isdigit()


def short_name(key: str) -> str:
    """Return `lr` for `optimizer.learning_rate`, and `model.name` for itself."""
    leaf = key.rpartition(".")[2]
    vague = _leaf(key) in ("name", "type", "target_", "class_path", "size")
    return ".".join(key.split(".")[-2:]) if vague else _SHORT.get(_leaf(key), leaf)


def importance(key: str) -> tuple[int, str]:
    """A sort key: the learning rate, the batch size, the others, and last the seeds."""
    return {"lr": 0, "batch": 1}.get(short_name(key), 3 if is_seed(key) else 2), key


def batch_size(settings: Mapping[str, str]) -> int | None:
    """Return the likely samples per update, unless the trainer was left to choose them."""
    if any((_count_name(key), value) in _LEFT_OPEN for key, value in settings.items()):
        return None
    count = _counts(settings)
    if whole := count(*_WHOLE_BATCH):
        return whole
    per_node = count(*_DEVICES_PER_NODE)
    devices = count("world_size") or (per_node and per_node * (count("num_nodes") or 1))
    size = count(*_BATCH)
    return size and size * math.prod(filter(None, (devices, count(*_ACCUMULATION))))


def planned(settings: Mapping[str, str]) -> tuple[int | None, int | None]:
    """Return the steps and the epochs after which the training is to end."""
    count = _counts(settings)
    return count(*_PLANNED_STEPS), count(*_PLANNED_EPOCHS)


def _counts(settings: Mapping[str, str]) -> Callable[..., int | None]:
    """Return a function that gives the whole number under the first of some names that is set.

    It gives None where two sections disagree, since either may be the one that holds.
    """
    values: dict[str, str] = {}
    for key, value in settings.items():
        if name := _count_name(key):
            values[name] = value if values.get(name, value) == value else ""

    def count(*names: str) -> int | None:
        for name in names:
            if (text := values.get(name)) is not None:
                return int(text) or None if text.isdecimal() and len(text) < 13 else None
        return None

    return count


@lru_cache(maxsize=1 << 14)
def _count_name(key: str) -> str | None:
    aside = words(key) & {"val", "valid", "validation", "eval", "test", "scheduler", "warmup"}
    return None if aside else _leaf(key)
