"""The names of the networks, which the package `networks` builds."""

SUITES = {
    "convolutional": [
        "squeezenet1_1",
        "mobilenet_v2",
        "shufflenet_v2_x1_0",
        "efficientnet_b0",
        "resnet18",
        "resnet50",
        "vgg16",
        "upscaler",
        "pix2pix",
        "resnet50_batch32",
    ],
    # No kernel or cost model is fitted to this suite or the next.
    "held-out": ["ssdlite", "deeplabv3", "densenet121", "regnet_y_800mf"],
    "unseen": [
        "convnext_tiny",
        "inception_v3",
        "mobilenet_v3_small",
        "efficientnet_v2_s",
        "resnext50_32x4d",
        "unet",
        "grid_detector",
        "style_transfer",
        "vocoder",
        "keyword_spotter",
    ],
    "transformers": ["vit_b_16", "minilm_l6", "whisper_tiny_encoder"],
}

NETWORKS = [name for names in SUITES.values() for name in names]
