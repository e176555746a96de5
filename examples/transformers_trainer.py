"""A tiny BERT, built from scratch, in the transformers Trainer. It downloads nothing.

Afterwards: tensorboard --logdir logs
"""

import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

from tb_epochs_plugin.integrations.transformers import EpochsCallback

torch.manual_seed(0)
data = [{"input_ids": row, "labels": int(row[0] % 2)} for row in torch.randint(1, 20, (300, 6))]
config = BertConfig(
    vocab_size=20, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
)
arguments = TrainingArguments(
    "checkpoints",
    num_train_epochs=5,
    per_device_train_batch_size=16,
    learning_rate=0.005,
    logging_steps=4,
    eval_strategy="epoch",
    save_strategy="epoch",
    report_to="none",
)
Trainer(
    BertForSequenceClassification(config),
    arguments,
    train_dataset=data[:250],
    eval_dataset=data[250:],
    callbacks=[EpochsCallback("logs/transformers")],
).train()
