import pytest
import tensorflow as tf

from tb_epochs_plugin import EpochLogger
from tests.logger.stored import scalars


def test_tensors_and_variables_are_logged_as_they_were_at_the_call(tmp_path):
    variable = tf.Variable([1.0, 3.0])
    with EpochLogger(tmp_path) as log:
        metrics = {"v": variable, "t": tf.reduce_sum(variable), "h": tf.constant(2, tf.bfloat16)}
        log.step(metrics, samples=tf.shape(variable)[0])
        variable.assign([9.0, 9.0])
    for name, value in {"v[1]": 3, "t": 4, "h": 2, "batch_size": 2}.items():
        assert scalars(tmp_path / "train", f"batch/{name}") == [(1, value)]


def test_a_traced_tensor_and_a_string_are_refused(tmp_path):
    with EpochLogger(tmp_path) as log:
        with pytest.raises(TypeError, match=r"'loss'.*traced"):
            tf.function(lambda x: log.step({"loss": x}), autograph=False)(tf.constant(1.0))
        with pytest.raises(TypeError, match="'loss'"):
            log.step({"loss": tf.constant("low")})
