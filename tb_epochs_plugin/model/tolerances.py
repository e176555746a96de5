"""How far a log may stray from the ideal and still be read as it. Each has its reason."""

# Epochs differ in length by up to this share: batches are packed by length, or samples filtered.
UNEVEN = 0.25
# Two estimates of an epoch's length agree if they differ by no more than this share.
SAME_LENGTH = 0.02
# A rule holds for a series if it holds for this share of its points: files get cut, clocks jump.
MOST = 0.8
# It takes so many points to show that they come evenly.
ENOUGH = 3
# Two places are the same epoch if they are closer than this. A wrong numbering is off by 1.
SAME_EPOCH = 0.35
# People evaluate every so many epochs. A counter with another stride counts something else.
EPOCH_STRIDES = (1, 2, 3, 4, 5, 10, 20, 25, 50)
# One series is the batches of another if it has at least so many points for each of the other's.
MANY_MORE = 5
# The points that a loss's shape and a counter's rhythm are judged by. Later ones add nothing, and
# a training is then read the same however long it gets.
EARLY_POINTS = 100
# A larger number is no count of epochs.
MOST_EPOCHS = 10**6

_ROUND = frozenset(
    [int(digits * 10**zeros) for digits in (1, 2, 2.5, 5) for zeros in range(1, 10)]
    + [5, *(2**power for power in range(6, 30))]
)


def is_round(steps: float) -> bool:
    """Tell whether people usually choose to do something every so many steps."""
    return steps in _ROUND or (steps > 0 and steps % 1000 == 0)


def may_be_chosen(steps: float) -> bool:
    """Tell whether anyone would choose it. 300 may be a schedule or an epoch; 391 is an epoch."""
    return is_round(steps) or steps % (25 if steps > 100 else 5) == 0 or steps < 5
