"""Makes golden/NAME.*: what Hugging Face's libraries compute for an encoder.

    python make_goldens.py tiny/* $CTIMILL_ENCODERS/*

NAME.tokens has the tokens of texts.json. NAME.safetensors has the last hidden
states of the sequences that its metadata lists: two sentences, and one with
two branches, soft positions and an asymmetric mask. MPNet and ModernBERT, whose
attention goes by distance, also get a long one. A wide model keeps only some columns.
"""
import copy
import json
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer

from make_tokens import write_tokens

HERE = Path(__file__).parent
TEXTS = json.loads((HERE / "texts.json").read_text())


def load(folder):
    return AutoModel.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager").eval()


def sequences(folder, long=False):
    """Returns sequences with the fields of Go's bert.Sequence, and their text."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    plain = [{"Text": text, "IDs": tokenizer(text).input_ids} for text in TEXTS[:2]]
    ids = list(plain[1]["IDs"])
    length = len(ids)
    positions = list(range(length))
    mask = [[{"Start": 0, "End": length}] for _ in ids]
    # A branch sees the sentence, and of the sentence only its entity sees it.
    for entity, text in (([1, 2], " is a group"), ([5, 6, 7], " steals passwords")):
        branch = tokenizer(text, add_special_tokens=False).input_ids
        own = {"Start": len(ids), "End": len(ids) + len(branch)}
        ids += branch
        positions += range(entity[-1] + 1, entity[-1] + 1 + len(branch))
        mask += [[{"Start": 0, "End": length}, own] for _ in branch]
        for token in entity:
            mask[token].append(own)
    cases = [*plain, {"IDs": ids, "Positions": positions, "Mask": mask}]
    if long:
        cases.append({"IDs": tokenizer(" ".join(TEXTS[:2] * 20), truncation=True, max_length=160).input_ids})
    return cases


def hidden_states(model, sequence):
    ids = torch.tensor([sequence["IDs"]])
    if "Mask" not in sequence:
        return model(ids).last_hidden_state[0]
    bias = torch.full((ids.shape[1], ids.shape[1]), -torch.inf)
    for token, ranges in enumerate(sequence["Mask"]):
        for seen in ranges:
            bias[token, seen["Start"]:seen["End"]] = 0
    kind, mask = model.config.model_type, bias[None, None]
    first = model.config.pad_token_id + 1 if kind in ("roberta", "mpnet") else 0
    positions = first + torch.tensor([sequence["Positions"]])
    # transformers measures distances by index. Here they go by soft position too.
    if kind == "modernbert":
        too_far = (positions - positions.T).abs() > model.config.sliding_window
        mask = {"full_attention": mask, "sliding_attention": mask.masked_fill(too_far, -torch.inf)}
    if kind == "mpnet":
        model = copy.deepcopy(model)
        buckets = model.encoder.relative_position_bucket(positions - positions.T)
        model.encoder.compute_position_bias = lambda _: model.encoder.relative_attention_bias(buckets).permute(2, 0, 1)[None]
    return model(ids, attention_mask=mask, position_ids=positions).last_hidden_state[0]


def noise(model, sequence):
    """Returns how far two of transformers' own ways to attend differ. In a long text
    ModernBERT magnifies rounding errors at a few tokens."""
    eager = hidden_states(model, sequence)
    model.set_attn_implementation("sdpa")
    return float((hidden_states(model, sequence) - eager).abs().max() / eager.square().mean().sqrt())


def write_goldens(folder):
    name = "tiny-" + folder.name if folder.parent.name == "tiny" else folder.name
    with open(HERE / "golden" / f"{name}.tokens", "w") as out:
        write_tokens(folder, TEXTS, out)
    model = load(folder)
    long = model.config.model_type in ("mpnet", "modernbert")
    cases = sequences(folder, long)
    step = 1 if model.config.hidden_size <= 64 else 23 if long else 7
    with torch.no_grad():
        states = {str(i): hidden_states(model, case)[:, ::step].contiguous() for i, case in enumerate(cases)}
        if model.config.model_type == "modernbert":
            cases[-1]["Noise"] = noise(model, cases[-1])
    about = json.dumps({"ColumnStep": step, "Sequences": cases}, separators=(",", ":"))
    save_file(states, HERE / "golden" / f"{name}.safetensors", {"cases": about})


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        write_goldens(Path(argument))
