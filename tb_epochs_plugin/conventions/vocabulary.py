"""The words that people use in tags and directory names, and what they mean."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

Per = Literal["epoch", "batch"]
StepCounts = Literal["updates", "epochs", "samples"]

TRAIN = "train"


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


TRAIN_WORDS = _set("train training trn trian traning")
HELD_OUT_WORDS = _set(
    "val valid validation validate validating dev devtrain eval evaluation test testing "
    "evaluate evaluating tst holdout heldout vali vaild vaildation validaton valdation"
)
SPLIT_WORDS = TRAIN_WORDS | HELD_OUT_WORDS
RATE_WORDS: dict[str, Per] = {
    "epoch": "epoch",
    **dict.fromkeys(_set("batch minibatch step iter iteration inner"), "batch"),
}
_KINDS_OF_LOSS = _set("nll ce bce xent crossentropy ctc")
LOSS_WORDS = _set("loss losses cost objective") | _KINDS_OF_LOSS
ERROR_WORDS = _set(
    "error errors err wer cer fer ter eer mse mae rmse mape smape mase msle ppl perplexity bpc "
    "bpb bpd fid kid lpips brier ece epe ade fde mcd mpjpe hd95 hausdorff ber nme "
    "crps bouldin fpr fnr"
)
SCORE_WORDS = _set(
    "acc accuracy f1 fscore auc auroc auprc ap map map50 precision recall bleu chrf rouge rouge1 "
    "rouge2 rougel meteor iou miou dice jaccard psnr ssim r2 mcc score top1 top5 acc1 acc5 em ndcg "
    "mrr reward rewards rew return returns elbo lml likelihood accuracies accu acu aupr prec fbeta "
    "fmeasure sensitivity specificity spearman spearmanr pearson pearsonr kendall corr correlation "
    "kappa qwk match cider dsc pesq stoi sdr snr sisdr hit hits hitrate ari nmi uas las ap50 ap75 "
    "rocauc aucroc bacc macc iu fwiou lcc plcc srcc srocc cindex top3 top10 pck hmean tpr tnr"
)
# Scores that are too dear, or make no sense, on a train batch.
EVALUATION_WORDS = _set("map map50 ap ap50 ap75 bleu chrf rouge meteor cider fid kid wer cer")
TIME_WORDS = _set("time times timing duration runtime sec secs second seconds ms speed eta")
# Beside one of these, `batch` or `epoch` belongs to the name: batch_size, steps_per_epoch.
SIZE_WORDS = _set(
    "size num number count length len idx index id global current cur max best last total per norm"
)
# Reinforcement learning counts episodes and rollouts, which look like epochs and are none.
EPISODE_WORDS = _set("episode episodes episodic ep reward rewards rew rollout return returns")
# Numbers about a model, not about its results, even when they name a loss: `gradients/ctc.bias`.
STATISTIC_WORDS = _set(
    "parameter parameters param params weight weights gradient gradients grad grads updates "
    "bias kernel"
)

# Trainers that go by iterations, as Detectron2 does, log these.
ITERATION_TAGS = _set("eta_seconds")

_FILLERS = _set("total avg average mean running overall metric metrics perf performance set")
_SPELLINGS = {"acc": "accuracy", "losses": "loss", "err": "error"}

_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+|[^\W\d_a-zA-Z]+")
_RESULT = "|".join(LOSS_WORDS | ERROR_WORDS | SCORE_WORDS)
_QUALIFIER = "|".join([*SPLIT_WORDS, *RATE_WORDS])
# `valloss`, `acctrain`, `testset`. The group is the first of the two words.
_TWO_WORDS = re.compile(f"({_QUALIFIER})(?:{_RESULT}|set)|({_RESULT})(?:{_QUALIFIER})")
_RUN_TOGETHER = re.compile(r"loss(?![a-z])|accuracy|ap(?=50|75)")  # `l1loss`, `COCOAP50`


@lru_cache(maxsize=1 << 12)
def spans(name: str) -> tuple[tuple[str, int, int], ...]:
    """Return each word of `name`, in lower case, with its start and end."""
    found = []
    for match in _WORD.finditer(name):
        word, (start, end) = match[0].lower(), match.span()
        if two := _TWO_WORDS.fullmatch(word):
            first = two[1] or two[2]
            found.append((first, start, start + len(first)))
            word, start = word.removeprefix(first), start + len(first)
        found.append((word, start, end))
    return tuple(found)


@lru_cache(maxsize=1 << 16)
def words(name: str) -> frozenset[str]:
    """Return the words of `name`. `mAP` gives `m`, `ap` and `map`."""
    found = [word for word, _, _ in spans(name)] + re.findall(r"[a-z0-9]+", name.lower())
    return frozenset(found + _RUN_TOGETHER.findall(name.lower()))


@lru_cache(maxsize=1 << 16)
def meaning(metric: str) -> frozenset[str]:
    """Return the words of `metric` that tell what is measured. TensorFlow adds `_1` to a twin."""
    found = {word for word, _, _ in spans(metric.removesuffix("_1"))} - _FILLERS - HELD_OUT_WORDS
    return frozenset(_SPELLINGS.get(word, word) for word in found)


def split_of(word: str) -> str:
    """Return the split that a split word names: `train`, or else the user's own word."""
    return TRAIN if word.lower() in TRAIN_WORDS else word.lower()


@lru_cache(maxsize=1 << 16)
def is_result(metric: str) -> bool:
    """Tell whether `metric` is a loss or a score."""
    found = words(metric)
    named = found & (LOSS_WORDS | ERROR_WORDS | SCORE_WORDS)
    return bool(named) and not found & (
        TIME_WORDS | STATISTIC_WORDS | {"scale", "scaler", "variance"}
    )


def may_be_result(metric: str) -> bool:
    """Tell whether `metric` may be a score by a name of its own, and is no time, size or share."""
    return not words(metric) & (TIME_WORDS | SIZE_WORDS | STATISTIC_WORDS | {"ratio", "lr"})


@lru_cache(maxsize=1 << 16)
def is_loss(metric: str) -> bool:
    found = words(metric)
    if found & {"acc", "accuracy"}:  # `ctc_acc` is the accuracy of the CTC head
        found -= _KINDS_OF_LOSS
    return is_result(metric) and not found.isdisjoint(LOSS_WORDS)
