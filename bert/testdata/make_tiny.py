"""Makes tiny/NAME: a checkpoint of each architecture, with random weights and
a vocabulary learned from texts.json, so that tests need no download.

    python make_tiny.py

Between them they have each element type, prefix and kind of tokenizer file.
Run the other scripts here afterwards.
"""
import json
from pathlib import Path

import torch
import transformers as tf
from safetensors.torch import save_file
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer
from tokenizers.normalizers import NFC
from tokenizers.processors import RobertaProcessing, TemplateProcessing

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


def word_piece(name, lowercase, **special):
    tokenizer = BertWordPieceTokenizer(lowercase=lowercase, **special)
    pieces = {"special_tokens": list(special.values())} if special else {}
    tokenizer.train_from_iterator(TEXTS[:8], vocab_size=330, min_frequency=1, show_progress=False, **pieces)
    return save_tokenizer(tokenizer, name, {"do_lower_case": lowercase} | special)


def byte_level(name):
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.post_processor = RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    tokenizer.train_from_iterator(TEXTS, vocab_size=460, min_frequency=1, show_progress=False,
                                  special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    return save_tokenizer(tokenizer, name, {})


def modern_byte_level(name):
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.normalizer = NFC()
    tokenizer.train_from_iterator(TEXTS, vocab_size=460, min_frequency=1, show_progress=False)
    tokenizer.add_tokens(["   ", "  ", "|||IP_ADDRESS|||"])
    special = {"unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]", "pad_token": "[PAD]"}
    tokenizer.add_special_tokens(list(special.values()))
    delimiters = [(piece, tokenizer.token_to_id(piece)) for piece in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = TemplateProcessing("[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", delimiters)
    inputs = ["input_ids", "attention_mask"]
    size = save_tokenizer(tokenizer, name, special | {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": inputs})
    for unused in ("vocab.json", "merges.txt"):
        (HERE / "tiny" / name / unused).unlink()
    return size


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
size = word_piece("mpnet", True, cls_token="<s>", pad_token="<pad>", sep_token="</s>", unk_token="[UNK]", mask_token="<mask>")
save_model(tf.MPNetModel(tf.MPNetConfig(vocab_size=size, max_position_embeddings=162, **SHAPE)), "mpnet", torch.bfloat16)
size = modern_byte_level("modernbert")
special = dict(pad_token_id=size - 1, cls_token_id=size - 3, sep_token_id=size - 2, bos_token_id=size - 3, eos_token_id=size - 2)
config = tf.ModernBertConfig(vocab_size=size, max_position_embeddings=160, local_attention=12, classifier_pooling="mean",
                             **special, **SHAPE | {"num_hidden_layers": 4, "intermediate_size": 48})
save_model(tf.ModernBertModel(config), "modernbert", torch.bfloat16)
