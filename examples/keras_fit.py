"""A Keras 3 fit, on any backend. For Keras 2, import `tf_keras` and `integrations.tf_keras`.

Afterwards: tensorboard --logdir logs
"""

import keras
import numpy as np

from tb_epochs_plugin.integrations.keras import EpochsCallback

keras.utils.set_random_seed(0)
inputs = np.random.default_rng(0).normal(size=(1200, 8))
labels = (inputs[:, 0] * inputs[:, 1] > 0).astype(int)

model = keras.Sequential(
    [keras.Input((8,)), keras.layers.Dense(32, "relu"), keras.layers.Dense(2, "softmax")]
)
model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(inputs, labels, epochs=5, validation_split=0.2, callbacks=[EpochsCallback("logs/keras")])
