"""Networks in the style of common applications, which no library here provides."""

from itertools import pairwise

import torch
from torch import Tensor, nn


def conv_norm(
    inputs: int, outputs: int, window: int, activation: type, stride: int = 1, groups: int = 1
) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, window, stride, window // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), activation())


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class UNet(nn.Module):
    """A segmenter with pairs of 3x3 convolutions at five resolutions."""

    def __init__(self) -> None:
        super().__init__()

        def pair(inputs: int, outputs: int) -> nn.Module:
            return conv_norm(inputs, outputs, 3, nn.ReLU) + conv_norm(outputs, outputs, 3, nn.ReLU)

        widths = [32, 64, 128, 256, 512]
        self.first, self.last = pair(3, widths[0]), nn.Conv2d(widths[0], 2, 1)
        self.down = nn.ModuleList(
            nn.Sequential(nn.MaxPool2d(2), pair(a, b)) for a, b in pairwise(widths)
        )
        self.up = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, 2) for a, b in pairwise(widths[::-1]))
        self.merge = nn.ModuleList(pair(a, b) for a, b in pairwise(widths[::-1]))

    def forward(self, x: Tensor) -> Tensor:
        x, skips = self.first(x), []
        for down in self.down:
            skips.append(x)
            x = down(x)
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([skips.pop(), up(x)], 1))
        return self.last(x)


def silu(inputs: int, outputs: int, window: int, stride: int = 1) -> nn.Sequential:
    return conv_norm(inputs, outputs, window, nn.SiLU, stride)


class CrossStage(nn.Module):
    """Sends half of its channels through residual blocks, and joins all that they produce."""

    def __init__(self, inputs: int, outputs: int, depth: int) -> None:
        super().__init__()
        half = outputs // 2
        self.first, self.last = silu(inputs, outputs, 1), silu((2 + depth) * half, outputs, 1)
        self.blocks = nn.ModuleList(
            Residual(silu(half, half, 3), silu(half, half, 3)) for _ in range(depth)
        )

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.first(x).chunk(2, 1))
        for block in self.blocks:
            parts.append(block(parts[-1]))
        return self.last(torch.cat(parts, 1))


class GridDetector(nn.Module):
    """A one-stage detector of YOLO's kind, up to its box offsets and class scores."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = silu(3, 16, 3, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(silu(width // 2, width, 3, 2), CrossStage(width, width, depth))
            for width, depth in [(32, 1), (64, 2), (128, 2), (256, 1)]
        )
        self.narrow, self.widen = silu(256, 128, 1), silu(512, 256, 1)
        self.pool, self.enlarge = nn.MaxPool2d(5, 1, 2), nn.Upsample(scale_factor=2)
        self.up = nn.ModuleList(CrossStage(3 * width, width, 1) for width in (128, 64))
        self.halve = nn.ModuleList(silu(width, width, 3, 2) for width in (64, 128))
        self.down = nn.ModuleList(CrossStage(3 * width, 2 * width, 1) for width in (64, 128))
        self.heads = nn.ModuleList(
            nn.Sequential(silu(width, 80, 3), silu(80, 80, 3), nn.Conv2d(80, 84, 1))
            for width in (64, 128, 256)
        )

    def forward(self, x: Tensor) -> Tensor:
        maps = [self.stem(x)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        pooled = [self.narrow(maps.pop())]
        for _ in range(3):
            pooled.append(self.pool(pooled[-1]))
        pyramid = [self.widen(torch.cat(pooled, 1))]
        for up in self.up:
            pyramid.append(up(torch.cat([self.enlarge(pyramid[-1]), maps.pop()], 1)))
        levels = [pyramid.pop()]
        for halve, down in zip(self.halve, self.down, strict=True):
            levels.append(down(torch.cat([halve(levels[-1]), pyramid.pop()], 1)))
        found = [head(level).flatten(2) for head, level in zip(self.heads, levels, strict=True)]
        return torch.cat(found, 2)


def style_transfer() -> nn.Module:
    """Reflected edges, instance normalisation and 9x9 windows."""

    def layer(inputs: int, outputs: int, window: int, stride: int = 1) -> nn.Sequential:
        return nn.Sequential(
            nn.ReflectionPad2d(window // 2),
            nn.Conv2d(inputs, outputs, window, stride),
            nn.InstanceNorm2d(outputs, affine=True),
            nn.ReLU(),
        )

    return nn.Sequential(
        layer(3, 32, 9),
        layer(32, 64, 3, 2),
        layer(64, 128, 3, 2),
        *(Residual(layer(128, 128, 3), layer(128, 128, 3)[:-1]) for _ in range(5)),
        *(nn.Sequential(nn.Upsample(scale_factor=2), layer(n, n // 2, 3)) for n in (128, 64)),
        layer(32, 3, 9)[:2],
    )


def vocoder() -> nn.Module:
    """From a mel spectrogram to a waveform, by transposed and dilated 1-D convolutions."""
    model, width = nn.Sequential(nn.Conv1d(80, 256, 7, padding=3)), 256
    for stride in (8, 8, 4):
        up = nn.ConvTranspose1d(width, width // 2, 2 * stride, stride, stride // 2)
        model.extend([nn.LeakyReLU(0.1), up])
        width //= 2
        for window, step in [(3, 1), (5, 3), (7, 9)]:
            conv = nn.Conv1d(width, width, window, padding=window // 2 * step, dilation=step)
            model.append(Residual(nn.LeakyReLU(0.1), conv))
    return model.extend([nn.LeakyReLU(0.1), nn.Conv1d(width, 1, 7, padding=3), nn.Tanh()])


def keyword_spotter() -> nn.Module:
    """A microcontroller's network, on a second of cepstral coefficients."""
    model = nn.Sequential(nn.Conv2d(1, 64, (10, 4), 2, (5, 1)), nn.BatchNorm2d(64), nn.ReLU())
    for _ in range(4):
        model += conv_norm(64, 64, 3, nn.ReLU, groups=64) + conv_norm(64, 64, 1, nn.ReLU)
    return model.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 12)])
