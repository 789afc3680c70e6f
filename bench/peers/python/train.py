"""Takes training steps in PyTorch, as ../train.go does in ctimill."""
import torch
from transformers import AutoModel

from worker import one_by_one, read_job, serve


class LoRA(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear, rank: int):
        super().__init__()
        self.linear = linear
        self.into = torch.nn.Linear(linear.in_features, rank, bias=False)
        self.out = torch.nn.Linear(rank, linear.out_features, bias=False)
        torch.nn.init.zeros_(self.out.weight)

    def forward(self, x):
        return self.linear(x) + self.out(self.into(x))


job = read_job()
torch.set_num_threads(job["Threads"])
model = AutoModel.from_pretrained(job["Model"], dtype=torch.float32, add_pooling_layer=False,
                                  hidden_dropout_prob=job["Dropout"], attention_probs_dropout_prob=0).train()
rounded = job["Precision"] == "bf16"
if job["Rank"]:
    model.requires_grad_(False)
    for name, module in list(model.named_modules()):
        if isinstance(module, torch.nn.Linear):
            model.set_submodule(name, LoRA(module.bfloat16() if rounded else module, job["Rank"]))  # frozen, so rounded once
params = [p for p in model.parameters() if p.requires_grad]
optimizer = torch.optim.AdamW(params, lr=1e-5, weight_decay=0.01, fused=True)


def step(ids, mask):
    mask = torch.from_numpy(mask)
    with torch.autocast("cpu", torch.bfloat16, enabled=rounded):
        states = model(torch.from_numpy(ids), attention_mask=mask).last_hidden_state
    states.backward(states.detach() * mask[:, :, None])
    torch.nn.utils.clip_grad_norm_(params, 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return states.detach().float().numpy()


serve(torch.__version__, one_by_one(step))
