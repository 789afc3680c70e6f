"""Makes golden/training-*.safetensors: a few AdamW steps of PyTorch on tiny/bert,
in full and with LoRA.

    python make_training.py

The loss is half the squared distance of each state from a fixed target, as a
mean over tokens. A file has the loss and the gradient's norm at each step, the
states after the last, and the LoRA factors that training started from.
"""
import json

import torch
from safetensors.torch import save_file
from torch.nn.utils.parametrize import register_parametrization

from make_goldens import HERE, hidden_states, load, sequences

FOLDER = HERE / "tiny" / "bert"
ADAMW = {"Rate": 0.004, "Decay": 0.5, "Clip": 8.0, "Warmup": 2, "Total": 6}
LINEARS = {
    "qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "output": ["attention.output.dense"], "up": ["intermediate.dense"], "down": ["output.dense"],
}


class Update(torch.nn.Module):
    """Adds some rows of a LoRA update to a weight."""

    def __init__(self, update):
        super().__init__()
        self.update = update

    def forward(self, weight):
        return weight + self.update()


def add_lora(model, rank, alpha):
    model.requires_grad_(False)
    factors = {}
    for i, layer in enumerate(model.encoder.layer):
        for name, parts in LINEARS.items():
            linears = [layer.get_submodule(part) for part in parts]
            outputs, inputs = linears[0].weight.shape
            into = factors[f"layer.{i}.{name}.lora_in"] = torch.nn.Parameter(torch.randn(inputs, rank) / 8)
            out = factors[f"layer.{i}.{name}.lora_out"] = torch.nn.Parameter(torch.randn(outputs * len(parts), rank) / 8)
            for j, linear in enumerate(linears):
                def update(into=into, out=out, rows=slice(j * outputs, (j + 1) * outputs)):
                    return alpha / rank * out[rows] @ into.T
                register_parametrization(linear, "weight", Update(update))
    return factors


def train(name, rank, alpha):
    torch.manual_seed(1)
    model, cases = load(FOLDER), sequences(FOLDER)
    params = add_lora(model, rank, alpha) if rank else dict(model.named_parameters())
    tensors = {key: value.detach().clone() for key, value in params.items() if rank}
    groups = [{"params": [p], "weight_decay": ADAMW["Decay"] if p.dim() > 1 else 0}
              for p in params.values()]
    optimizer = torch.optim.AdamW(groups, lr=ADAMW["Rate"])
    warmup, total = ADAMW["Warmup"], ADAMW["Total"]
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: min((done + 1) / warmup, (total - done) / (total - warmup)))
    losses, norms = [], []
    for _ in range(total):
        states = torch.cat([hidden_states(model, case) for case in cases])
        target = torch.arange(states.numel(), dtype=torch.float64).sin().float().view_as(states)
        loss = (states - target).square().sum() / 2 / len(states)
        loss.backward()
        losses.append(loss.item())
        norms.append(torch.nn.utils.clip_grad_norm_(params.values(), ADAMW["Clip"]).item())
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    print(name, losses, norms)
    tensors |= {"losses": torch.tensor(losses), "norms": torch.tensor(norms)}
    tensors |= {str(i): hidden_states(model, case).detach() for i, case in enumerate(cases)}
    about = {"ColumnStep": 1, "Sequences": cases, "AdamW": ADAMW, "Train": {"Rank": rank, "Alpha": alpha}}
    save_file(tensors, HERE / "golden" / f"training-{name}.safetensors", {"cases": json.dumps(about, separators=(",", ":"))})


train("full", 0, 0)
train("lora", 4, 6)
