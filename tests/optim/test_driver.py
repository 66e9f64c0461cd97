import math

import numpy as np

from drymodel.optim.driver import Step, Stop, drive


def steps_of(*losses, end=Stop.GRADIENT):
    for epoch, loss in enumerate(losses):
        yield Step(np.array([epoch]), loss)
    return end


def test_the_epoch_limit_does_not_count_the_start():
    training = drive(steps_of(5, 4, 3, 2, 1), 2)
    assert (training.epochs, training.loss, training.stop) == (2, 3, Stop.EPOCHS)


def test_a_trainer_that_ends_gives_its_own_reason_and_the_lowest_loss_is_kept():
    training = drive(steps_of(5, 1, 3, end=Stop.NO_BETTER_STEP), 10)
    assert training.point == [1]
    assert training.facts() == {"stop": Stop.NO_BETTER_STEP.value, "epochs": 2, "best_epoch": 1}


def test_patience_counts_failures_since_the_best_score():
    scores = iter([9, 5, 6, 7, 4, 6, 5, 4.5, 1])
    training = drive(steps_of(*range(9, 0, -1)), 100, score=lambda _: next(scores), patience=3)
    assert (training.best_epoch, training.epochs, training.stop) == (4, 7, Stop.VALIDATION)


def test_a_loss_that_is_not_a_number_ends_training_at_the_last_sound_point():
    training = drive(steps_of(2, 1, math.nan, 0), 10)
    assert (training.point, training.stop) == ([1], Stop.NOT_FINITE)
