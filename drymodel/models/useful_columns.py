"""The scaled columns that are worth a learner's time."""

import numpy as np

from drymodel.models.samples import Samples
from drymodel.models.scaling import NUMERIC, InputScaling

MOST_LEVELS = 40


def useful_columns(train: Samples) -> InputScaling:
    """The usual scaling without constant columns, and with a text input's commonest levels only."""
    scaling = InputScaling.of(train)
    useful = scaling.gain != 0
    for source in np.unique(scaling.source[scaling.level != NUMERIC]):
        columns = np.flatnonzero(scaling.source == source)
        counts = np.bincount(train.x[:, source].astype(np.intp))[scaling.level[columns]]
        useful[columns[np.argsort(-counts, kind="stable")[MOST_LEVELS:]]] = False
    useful[0] |= not useful.any()
    return InputScaling(**{name: values[useful] for name, values in scaling})
