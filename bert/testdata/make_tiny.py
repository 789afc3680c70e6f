"""Makes tiny/NAME: a checkpoint of each architecture, with random weights and
a vocabulary learned from texts.json, so that tests need no download.

    python make_tiny.py

Between them they have each element type, prefix and kind of tokenizer file.
Run make_goldens.py and make_training.py afterwards.
"""
import json
from pathlib import Path

import torch
import transformers as tf
from safetensors.torch import save_file
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer
from tokenizers.processors import RobertaProcessing

HERE = Path(__file__).parent
TEXTS = json.loads((HERE / "texts.json").read_text())
SHAPE = dict(hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64)


def save_tokenizer(tokenizer, name, settings):
    folder = HERE / "tiny" / name
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    tokenizer.save_model(str(folder))
    (folder / "tokenizer_config.json").write_text(json.dumps(settings) + "\n")
    return tokenizer.get_vocab_size()


def word_piece(name, lowercase):
    tokenizer = BertWordPieceTokenizer(lowercase=lowercase)
    tokenizer.train_from_iterator(TEXTS[:8], vocab_size=330, min_frequency=1, show_progress=False)
    return save_tokenizer(tokenizer, name, {"do_lower_case": lowercase})


def byte_level(name):
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.post_processor = RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    tokenizer.train_from_iterator(TEXTS, vocab_size=460, min_frequency=1, show_progress=False,
                                  special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    return save_tokenizer(tokenizer, name, {})


def save_model(model, name, dtype, rename=lambda key: key):
    # The usual start, with zero biases and flat attention, would hide mistakes.
    for key, value in model.named_parameters():
        is_gain = "norm" in key.lower() and key.endswith("weight")
        torch.nn.init.normal_(value, mean=float(is_gain), std=0.2)
    folder = HERE / "tiny" / name
    model.config.save_pretrained(folder)
    tensors = {rename(key): value.to(dtype) for key, value in model.state_dict().items()}
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})


def old_names(key):
    return "bert." + key.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta")


torch.manual_seed(1)
config = tf.BertConfig(vocab_size=word_piece("bert", True), max_position_embeddings=64, **SHAPE)
save_model(tf.BertModel(config), "bert", torch.float32, old_names)
config = tf.DistilBertConfig(vocab_size=word_piece("distilbert", False), max_position_embeddings=64,
                             dim=48, n_layers=2, n_heads=3, hidden_dim=80)
save_model(tf.DistilBertModel(config), "distilbert", torch.float16)
config = tf.RobertaConfig(vocab_size=byte_level("roberta"), max_position_embeddings=66, type_vocab_size=1,
                          layer_norm_eps=1e-5, **SHAPE)
save_model(tf.RobertaModel(config), "roberta", torch.bfloat16, lambda key: "roberta." + key)
