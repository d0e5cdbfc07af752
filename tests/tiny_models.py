"""Tiny models with random weights, so that no test downloads one."""

import json
import string

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WORDS = ["red", "blue", "square", "dog", "cat", "hot", "bat", "photo", "house", "tree", "the", "of"]
POSITIONS = 24
_LAYERS = {"hidden_size": 32, "intermediate_size": 50, "num_hidden_layers": 2, "num_attention_heads": 2}
_VISION = _LAYERS | {"image_size": 32, "patch_size": 8}
_MANY_PATCHES = _VISION | {"patch_size": 4}  # Enough for mmsem's own attention kernel to be used.
_PIECES = ["[PAD]", "[UNK]", "[CLS]", *WORDS, *(p + c for p in ("", "##") for c in string.ascii_lowercase), "[SEP]"]
_TEXT = _LAYERS | {
    "vocab_size": len(_PIECES),
    "max_position_embeddings": POSITIONS,
    "pad_token_id": 0,
    "bos_token_id": 2,
    "eos_token_id": len(_PIECES) - 1,
}
_MODELS = {
    "clip": ("CLIPModel", {"text_config": _TEXT, "vision_config": _VISION, "projection_dim": 12}),
    "clip-vision": ("CLIPVisionModelWithProjection", _VISION | {"projection_dim": 12}),
    "siglip": ("SiglipModel", {"text_config": _TEXT, "vision_config": _MANY_PATCHES}),
    "swin": ("SwinModel", {"image_size": 32, "embed_dim": 8, "depths": [1, 1], "num_heads": [1, 2], "window_size": 4}),
    "mae": ("ViTMAEModel", _VISION),
    "vit": ("ViTForImageClassification", _VISION),
    "resnet": ("ResNetModel", {"embedding_size": 4, "hidden_sizes": [8, 16], "depths": [1, 1]}),
    "bert": ("BertForMaskedLM", _TEXT),
    "t5": ("T5ForConditionalGeneration", {"vocab_size": len(_PIECES), "d_model": 16, "d_ff": 8, "num_layers": 1}),
}


def save_model(name, folder):
    class_name, options = _MODELS[name]
    model_class = getattr(transformers, class_name)
    torch.manual_seed(0)
    model_class(model_class.config_class(**options)).save_pretrained(folder)
    if name in ("clip", "siglip", "bert", "t5"):
        _tokenizer().save_pretrained(folder)
    if name not in ("bert", "t5"):
        processor = {"image_processor_type": "ViTImageProcessor", "size": {"height": 32, "width": 32}}
        (folder / "preprocessor_config.json").write_text(json.dumps(processor))


def _tokenizer():
    pieces = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(_PIECES)}, unk_token="[UNK]"))
    pieces.normalizer = normalizers.Lowercase()
    pieces.pre_tokenizer = pre_tokenizers.Whitespace()
    ends = [(piece, _PIECES.index(piece)) for piece in ("[CLS]", "[SEP]")]
    pieces.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=ends)
    special = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, model_max_length=POSITIONS, **special)


@torch.no_grad()
def own_text_vectors(folder, texts):
    """As each model's card has it, one text at a time."""
    model = transformers.AutoModel.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    kind = model.config.model_type
    rows = []
    for text in texts:
        padding = "max_length" if kind == "siglip" else False
        ids = tokenizer(text, padding=padding, truncation=True, return_tensors="pt").input_ids
        if kind in ("siglip", "clip"):
            rows.append(model.get_text_features(input_ids=ids).pooler_output[0])
        else:
            rows.append((model.encoder if kind == "t5" else model)(input_ids=ids).last_hidden_state[0].mean(dim=0))
    return torch.stack(rows).numpy()


def pixels_of(folder, paths):
    from PIL import Image

    pictures = [Image.open(path).convert("RGB") for path in paths]
    return transformers.AutoImageProcessor.from_pretrained(folder)(pictures, return_tensors="pt").pixel_values
