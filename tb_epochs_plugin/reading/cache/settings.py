"""The cache holds no secret: hyperparameters are kept as they are read, not as they were written.

Each function returns the same settings in the same format, or raises a ValueError if the source
cannot be read. Such a source is not kept, since nothing tells what it holds.
"""

from __future__ import annotations

import json

import yaml
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tb_epochs_plugin.hparams import formats
from tb_epochs_plugin.reading.snapshot import GIVEN_FILE


def safe_record(content: bytes) -> bytes:
    record = HParamsPluginData()
    for key, value in formats.from_record(content).items():
        record.session_start_info.hparams[key].string_value = value
    return bytes(record.SerializeToString())


def safe_args(text: str | None) -> str | None:
    return text and json.dumps(formats.from_args(text))


def safe_file(name: str, content: bytes) -> bytes:
    if name == GIVEN_FILE:
        return content
    settings = formats.parser_of(name)(content)
    if name.endswith(".json"):
        return json.dumps(settings).encode()
    return yaml.dump(settings, Dumper=yaml.CSafeDumper, default_style='"', sort_keys=False).encode()
