"""The callback for Keras 3, on any backend. Since TensorFlow 2.16, that is `tf.keras` too."""

import keras

from tb_epochs_plugin.integrations.keras_hooks import KerasHooks

__all__ = ["EpochsCallback"]


class EpochsCallback(KerasHooks, keras.callbacks.Callback):
    """Use as `model.fit(..., callbacks=[EpochsCallback("logs/baseline")])`."""

    _mean_type = keras.metrics.Mean
