"""The PyTorch operations that DeepSHAP can pass through, each as steps of a `Network`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coopgame.plugins.prediction.deep.network import Network
from coopgame.plugins.prediction.deep.rules import Activation, Affine, MaxPool


def _names(text: str) -> frozenset[str]:
    """The words, with one that ends in * standing for its versions in 1, 2 and 3 dimensions."""
    return frozenset(word.replace("*", f"{count}d") for word in text.split() for count in (1, 2, 3))


# These read a tensor's form, and none of its numbers.
FORMS = _names(
    "shape size dim ndim ndimension numel nelement len dtype device layout is_cuda is_cpu "
    "is_nested is_sparse is_quantized is_floating_point is_complex is_contiguous stride "
    "requires_grad grad_fn zeros_like ones_like full_like new_zeros new_ones new_full new_tensor"
)
# These return the same numbers, while the result has a floating type and nothing is training.
COPIES = _names(
    "clone contiguous detach data to type type_as float double cpu cuda "
    "dropout dropout* alpha_dropout feature_alpha_dropout"
)
# Affine in all their tensors at once ...
SUMS = _names("add radd sub rsub subtract cat concat concatenate stack hstack")
# ... in any one of them ...
PRODUCTS = _names("mul rmul multiply matmul rmatmul mm mv bmm einsum linear")
# ... or in the first.
AFFINE = _names(
    "conv* conv_transpose* batch_norm avg_pool* adaptive_avg_pool* interpolate pad sum mean cumsum "
    "div divide true_divide neg negative view reshape flatten unflatten squeeze unsqueeze permute "
    "transpose swapaxes movedim t T mT getitem select narrow index_select split chunk unbind "
    "expand expand_as repeat flip roll pixel_shuffle pixel_unshuffle"
)
ACTIVATIONS = _names(
    "relu relu6 leaky_relu prelu elu selu celu gelu silu mish softplus softsign softshrink "
    "sigmoid log_sigmoid tanh tanhshrink hardtanh hardsigmoid hardswish "
    "clamp clip clamp_min clamp_max abs exp expm1 log log1p sqrt square pow sin cos"
)
# These treat a further leading axis as more rows.
BROADCASTING = ACTIVATIONS - {"prelu"}
MAX_POOLS = _names("max_pool* adaptive_max_pool*")
SOFTMAXES = _names("softmax log_softmax")


@dataclass(frozen=True)
class Operand:
    """Stands for a call's tensor of this number, among those that depend on the row."""

    number: int


def substituted(arguments: Any, swap: Callable[[Any], Any]) -> Any:
    """Nested lists, tuples and dictionaries, with `swap` applied to everything else in them."""
    if isinstance(arguments, dict):
        return {name: substituted(part, swap) for name, part in arguments.items()}
    if type(arguments) in (list, tuple):
        return type(arguments)(substituted(part, swap) for part in arguments)
    return swap(arguments)


# vmap asks for its repr on every use, and formatting the weights would take longer than using them.
@dataclass(frozen=True, repr=False)
class Call:
    """An operation as it ran on a batch of one row, to be run again on other tensors.

    Attributes:
        name: The operation's name, without any mark of working in place.
        function: A version of it that leaves its arguments alone.
        arguments: Its positional arguments, with constants and `Operand`s for its tensors.
        options: Its keyword arguments, likewise.
        shapes: The shapes of the operands.
        part: Which of its results is meant, if it has several.
    """

    name: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    shapes: list[tuple[int, ...]]
    part: int | None = None

    def __call__(self, *operands: Any) -> Any:
        import torch

        def filled(item: Any) -> Any:
            if isinstance(item, Operand):
                return operands[item.number]
            is_float = isinstance(item, torch.Tensor) and item.is_floating_point()
            return item.to(operands[0].dtype) if is_float else item

        arguments, options = substituted((self.arguments, self.options), filled)
        found = self.function(*arguments, **options)
        return found if self.part is None else found[self.part]

    @property
    def is_dense(self) -> bool:
        """Whether it is a linear layer of the row, with a matrix of weights as second argument."""
        weights = self.arguments[1] if self.name == "linear" and self.arguments[1:] else None
        return getattr(weights, "ndim", 0) == 2 and isinstance(self.arguments[0], Operand)

    def on_rows(self, *layers: np.ndarray) -> np.ndarray:
        """The result for each row by itself, so that the batch's length appears in no argument."""
        import torch

        tensors = list(map(torch.from_numpy, layers))
        # Setting up vmap takes longer than most operations.
        if self.name in BROADCASTING or self.is_dense:
            return np.ascontiguousarray(self(*tensors).numpy())
        if len(layers[0]) == 1:
            return np.ascontiguousarray(self(*(tensor[0] for tensor in tensors))[None].numpy())
        return np.ascontiguousarray(torch.vmap(self)(*tensors).numpy())


def add_call(network: Network, call: Call, sources: list[int], shape: Any) -> int | None:
    """Add the steps of a call whose result has this shape: its layer, or `None` without a rule."""
    name, options = call.name, call.options
    first = call.arguments[0] if call.arguments else options.get("input")
    is_first, is_alone = isinstance(first, Operand), len(sources) == 1
    if options.get("training") or options.get("rounding_mode") or options.get("out") is not None:
        return None
    if name in COPIES and is_first:
        return sources[0]
    if name in SUMS or (is_alone and (name in PRODUCTS or (is_first and name in AFFINE))):
        return network.add(_affine(call, network.dtype), *sources)
    if not (is_first and is_alone):
        return None
    if name in ACTIVATIONS and shape == call.shapes[0]:
        return network.add(Activation(call.on_rows), *sources)
    if name in MAX_POOLS:
        return network.add(_max_pool(call), *sources)
    if name in SOFTMAXES:
        axis = call.arguments[1] if len(call.arguments) > 1 else options.get("dim")
        if axis is None:  # PyTorch's old default
            axis = 0 if len(shape) in (1, 3) else 1
        layer = network.add_log_softmax(sources[0], axis % len(shape) - len(shape))
        return network.add(Activation(np.exp)) if name == "softmax" else layer
    return None


def _affine(call: Call, dtype: Any) -> Affine:
    import torch

    if call.is_dense:
        weights = call.arguments[1].to(getattr(torch, np.dtype(dtype).name))
        return Affine(call.on_rows, lambda back: [(torch.from_numpy(back) @ weights).numpy()])

    # An affine function's derivative is the same everywhere.
    zeros = [torch.from_numpy(np.zeros(shape, dtype)).requires_grad_() for shape in call.shapes]
    with torch.enable_grad():
        result = call(*zeros).clone()
        total = result.sum()

    @torch.vmap
    def pull(multipliers: Any) -> Any:
        # Passing them as an argument, or using `torch.func.vjp`, costs up to a second of imports.
        with result.register_hook(lambda _: multipliers):
            return torch.autograd.grad(total, zeros, retain_graph=True)

    return Affine(call.on_rows, lambda back: [t.numpy() for t in pull(torch.from_numpy(back))])


def _max_pool(call: Call) -> MaxPool:
    import torch

    function = getattr(torch.nn.functional, f"{call.name}_with_indices")
    indices = replace(call, function=function, part=1)
    # PyTorch counts positions within each channel.
    [shape], axes = call.shapes, int(call.name[-2])
    starts = np.arange(0, np.prod(shape), np.prod(shape[-axes:]))
    return MaxPool(
        lambda cells: indices.on_rows(cells) + starts.reshape(shape[:-axes] + (1,) * axes)
    )
