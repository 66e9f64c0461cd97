"""The settings of a network, and its training."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from drymodel import limits
from drymodel.arrays import Array
from drymodel.models.base import Context, Fit, RandomStartSpec
from drymodel.models.history import train_with_history
from drymodel.models.mlp.activations import ActivationName
from drymodel.models.mlp.architecture import Architecture
from drymodel.models.mlp.network import Mlp
from drymodel.models.mlp.passes import Passes
from drymodel.models.samples import Samples
from drymodel.models.scaling import InputScaling, TargetScaling
from drymodel.optim.loss import LOSS_WORDS, LossName, make_loss

TRAINER_NAMES = {
    "lm": "the Levenberg-Marquardt method",
    "br": "Bayesian regularisation",
    "scg": "scaled conjugate gradients",
    "rprop": "resilient backpropagation",
}
MATLAB_SPELLINGS = {
    "trainlm": "lm",
    "trainbr": "br",
    "trainscg": "scg",
    "trainrp": "rprop",
    "poslin": "relu",
}


def _respell(name: Any) -> Any:
    return MATLAB_SPELLINGS.get(name.lower(), name.lower()) if isinstance(name, str) else name


Activation = Annotated[ActivationName, BeforeValidator(_respell)]
Trainer = Annotated[Literal["lm", "br", "scg", "rprop"], BeforeValidator(_respell)]


class MlpSpec(RandomStartSpec):
    """A feed-forward network with one linear output."""

    type: Literal["mlp"] = "mlp"
    neurons: PositiveInt | Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = Field(
        10, description="Neurons in the hidden layer, or a list for several layers."
    )
    activation: Activation | tuple[Activation, ...] = Field(
        "tansig", description="The hidden layers' transfer function, or a list with one for each."
    )
    trainer: Trainer = Field(
        "lm",
        description="Levenberg-Marquardt, Bayesian regularisation, scaled conjugate gradients "
        "or resilient backpropagation.",
    )
    epochs: PositiveInt = Field(1000, description="The most training steps to take.")
    patience: PositiveInt = Field(
        6, description="Stop after this many epochs with no better validation error. Not for br."
    )
    loss: LossName = Field(
        "squared", description="What to minimise: relative is AAPRE, and huber resists outliers."
    )

    @model_validator(mode="after")
    def _one_activation_per_layer(self) -> Self:
        if len(self._activations) != len(self._widths):
            raise ValueError(
                f"activation lists {len(self._activations)} and neurons {len(self._widths)} "
                "hidden layers. Give one activation, or one for each hidden layer; "
                "the output is always linear and is not listed."
            )
        return self

    @property
    def _widths(self) -> tuple[int, ...]:
        return (self.neurons,) if isinstance(self.neurons, int) else self.neurons

    @property
    def _activations(self) -> tuple[ActivationName, ...]:
        names = (self.activation,) if isinstance(self.activation, str) else self.activation
        return names * len(self._widths) if len(names) == 1 else names

    def _architecture(self, inputs: InputScaling) -> Architecture:
        architecture = Architecture(inputs.width, self._widths, self._activations)
        limits.WEIGHTS.check(architecture.size, "neurons")
        return architecture

    def check(self, train: Samples) -> None:
        self._architecture(InputScaling.of(train))

    def fit(self, train: Samples, validation: Samples, context: Context) -> Fit:
        # These load scipy, which checking a config or predicting does not need.
        from drymodel.optim.bayes import BayesianRegression
        from drymodel.optim.first_order import resilient_backpropagation, scaled_conjugate_gradient
        from drymodel.optim.lm import levenberg_marquardt
        from drymodel.optim.regression import Regression

        inputs, target = InputScaling.of(train), TargetScaling.of(train.y)
        architecture = self._architecture(inputs)
        problem = Regression(
            Passes(architecture, inputs.apply(train.x)),
            target.apply(train.y),
            make_loss(self.loss, train.y, target.half_range),
        )
        start, rows = architecture.start(context.rng()), len(train)
        bayesian = BayesianRegression(problem)
        # MATLAB's least gradients are those of the mean loss.
        match self.trainer:
            case "lm":
                steps = levenberg_marquardt(problem, start, least_gradient=1e-7 * rows)
            case "br":
                steps = bayesian.steps(start, 1e-7 * rows)
            case "scg":
                steps = scaled_conjugate_gradient(problem, start, 1e-6 * rows)
            case "rprop":
                steps = resilient_backpropagation(problem, start, 1e-5 * rows)

        def predictor(x: Array) -> Callable[[Array], Array]:
            passes = Passes(architecture, inputs.apply(x))
            return lambda point: target.restore(passes.outputs(point))

        training, history = train_with_history(
            steps,
            predictor,
            train,
            validation,
            context,
            epochs=self.epochs,
            patience=self.patience,
            loss=self.loss,
            train_mse=lambda _: problem.mean_square() * target.half_range**2,
            keep_last=self.trainer == "br",
        )
        facts = {**training.facts(), "parameters": architecture.size, "method": self._method()}
        if self.trainer == "br":
            facts["effective_parameters"] = bayesian.effective_parameters
        model = Mlp(inputs=inputs, layers=architecture.layers(training.point), target=target)
        return Fit(model, history, facts)

    def _method(self) -> str:
        layers = " and ".join(
            f"{width} {name}" for width, name in zip(self._widths, self._activations, strict=True)
        )
        count = "a hidden layer" if len(self._widths) == 1 else "hidden layers"
        return (
            f"a multilayer perceptron with {count} of {layers} neurons, trained by "
            f"{TRAINER_NAMES[self.trainer]} on the {LOSS_WORDS[self.loss]}"
        )
