"""Builds each network, with seeded weights and a seeded input."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from .weights import seed_weights


class Upscaler(nn.Sequential):
    def __init__(self) -> None:
        super().__init__()
        for channels in [3] + [64] * 16:
            self.extend([nn.Conv2d(channels, 64, 3, padding=1), nn.PReLU(64)])
        self.extend([nn.Conv2d(64, 12, 3, padding=1), nn.PixelShuffle(2)])


class Pix2Pix(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = [3, 64, 128, 256, 512, 512, 512, 512, 512]
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for level, (outer, inner) in enumerate(pairwise(widths)):
            first, last = level == 0, level == 7
            down = nn.Sequential(
                nn.Identity() if first else nn.LeakyReLU(0.2),
                nn.Conv2d(outer, inner, 4, 2, 1),
                nn.Identity() if first or last else nn.BatchNorm2d(inner),
            )
            up = nn.Sequential(
                nn.ReLU(),
                nn.ConvTranspose2d(inner if last else 2 * inner, outer, 4, 2, 1),
                nn.Tanh() if first else nn.BatchNorm2d(outer),
            )
            self.down.append(down)
            self.up.insert(0, up)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for down in self.down:
            x = down(x)
            skips.append(x)
        skips.pop()
        for up in self.up:
            x = torch.cat([skips.pop(), up(x)], 1) if skips else up(x)
        return x


class Detector(nn.Module):
    """SSDLite on MobileNetV3, up to its box offsets and class scores."""

    def __init__(self) -> None:
        super().__init__()
        whole = vision("ssdlite320_mobilenet_v3_large", weights_backbone=None)
        self.backbone, self.head = whole.backbone, whole.head

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.head(list(self.backbone(x).values())).values())


class Select(nn.Module):
    """Keeps one of a model's named outputs."""

    def __init__(self, model: nn.Module, key: str) -> None:
        super().__init__()
        self.model, self.key = model, key

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x)[self.key]


# torchvision and transformers take seconds to import, so only the networks that need them do.
def vision(name: str, **options: Any) -> nn.Module:
    import torchvision

    return torchvision.models.get_model(name, **options)


def segmenter() -> nn.Module:
    model = vision("deeplabv3_mobilenet_v3_large", weights_backbone=None, num_classes=2)
    return Select(model, "out")


def minilm() -> nn.Module:
    from transformers import BertConfig, BertModel

    config = BertConfig(
        hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
    )
    # The whole model would add a mask of ones when traced, and not when run by PyTorch.
    model = BertModel(config, add_pooling_layer=False)
    return nn.Sequential(model.embeddings, Select(model.encoder, "last_hidden_state"))


def whisper_encoder() -> nn.Module:
    from transformers.models.whisper.modeling_whisper import WhisperConfig, WhisperEncoder

    config = WhisperConfig(
        d_model=384, encoder_layers=4, encoder_attention_heads=6, encoder_ffn_dim=1536
    )
    return Select(WhisperEncoder(config), "last_hidden_state")


def picture(batch: int = 1, height: int = 224, width: int = 224) -> Tensor:
    """Noise at several scales, since pooling would average plain noise away."""
    octaves = [
        nn.functional.interpolate(torch.randn(batch, 3, side, side), (height, width))
        for side in (2, 8, 32)
    ]
    return (sum(octaves) + torch.randn(batch, 3, height, width)) / 2


# Those not listed are torchvision's classifiers at 224x224.
RECIPES: dict[str, tuple[Callable[[], nn.Module], Callable[[], Tensor]]] = {
    "vgg16": (partial(vision, "vgg16", init_weights=False), picture),
    "upscaler": (Upscaler, partial(picture, 1, 540, 960)),
    "pix2pix": (Pix2Pix, partial(picture, 1, 256, 256)),
    "resnet50_batch32": (partial(vision, "resnet50"), partial(picture, 32)),
    "ssdlite": (Detector, partial(picture, 1, 320, 320)),
    "deeplabv3": (segmenter, partial(picture, 1, 512, 512)),
    "minilm_l6": (minilm, lambda: torch.randint(30522, (1, 128))),
    "whisper_tiny_encoder": (whisper_encoder, lambda: torch.randn(1, 80, 3000)),
}


def build(name: str) -> tuple[nn.Module, Tensor]:
    """The network, in evaluation mode, and its input."""
    make_model, make_input = RECIPES.get(name, (partial(vision, name), picture))
    torch.manual_seed(0)
    model, x = make_model().eval().requires_grad_(False), make_input()
    seed_weights(model, x[:1, :, :256, :320] if x.ndim == 4 else x)
    return model, x


def as_tuple(outputs: Tensor | tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)
