"""Random weights under which a deep network neither fades, overflows nor turns chaotic."""

import torch
from torch import Tensor, nn

LINEAR_LAYERS = (nn.Conv1d, nn.Conv2d, nn.ConvTranspose1d, nn.ConvTranspose2d, nn.Linear)


def _scale_to_unit_output(layer: nn.Module, _: tuple[Tensor], output: Tensor) -> Tensor:
    scale = output.square().mean().rsqrt()
    for parameter in layer.parameters():
        parameter.mul_(scale)
    return output * scale


def _fit_statistics(norm: nn.Module, inputs: tuple[Tensor]) -> None:
    # Removing each channel's true mean would make rounding errors grow with every layer.
    power = inputs[0].square().mean()
    norm.running_mean.normal_(0, 0.2).mul_(power.sqrt())
    norm.running_var.uniform_(0.8, 1.2).mul_(power)


@torch.no_grad()
def seed_weights(model: nn.Module, sample: Tensor) -> None:
    """Draws weights from PyTorch's generator, and scales them layer by layer on `sample`."""
    hooks = []
    for layer in model.modules():
        if isinstance(layer, LINEAR_LAYERS):
            bound = (3 / layer.weight[0].numel()) ** 0.5
            layer.weight.uniform_(-bound, bound)
            if layer.bias is not None:
                layer.bias.normal_(0, 0.1)
            hooks.append(layer.register_forward_hook(_scale_to_unit_output))
        elif isinstance(layer, nn.BatchNorm2d | nn.LayerNorm):
            layer.weight.uniform_(0.8, 1.2)
            layer.bias.normal_(0, 0.1)
        if isinstance(layer, nn.BatchNorm2d):
            hooks.append(layer.register_forward_pre_hook(_fit_statistics))
    model(sample)
    for hook in hooks:
        hook.remove()
