"""No callback writes a secret, be it among the trainer's settings or the user's own."""

import random
from functools import partial

from tests.hparams.planting import ORDINARY, Planter
from tests.hparams.test_secrets import all_bytes
from tests.integrations import trainers
from tests.logs import only


@trainers.each_trainer
def test_a_callback_writes_no_planted_secret(fit, tmp_path, monkeypatch):
    planter = Planter(random.Random(fit.__name__))
    theirs, own = {"theirs": planter.settings(40)}, planter.settings(40)

    class Module(trainers.Module):
        def __init__(self, width):
            super().__init__(width)
            self.save_hyperparameters(theirs)

    monkeypatch.setattr(trainers, "Module", Module)
    for owner, method in (
        (trainers.transformers.TrainingArguments, "to_dict"),
        (trainers.keras.optimizers.SGD, "get_config"),
    ):
        plain = getattr(owner, method)
        monkeypatch.setattr(owner, method, lambda self, plain=plain: plain(self) | theirs)
    for name in ("ForKeras", "ForLightning", "ForTransformers"):
        monkeypatch.setattr(trainers, name, partial(getattr(trainers, name), hparams=own))

    fit(tmp_path / "logs", tmp_path / "checkpoints", 4, range(1), theirs=False, ours=True)

    assert planter.found_in(all_bytes(tmp_path / "logs")) == []
    found = only(tmp_path / "logs").hparams
    assert ORDINARY.items() <= found.items()
    assert any(key.endswith("theirs.sort_key") for key in found)
