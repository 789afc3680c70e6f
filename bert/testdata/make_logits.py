"""Makes golden/logits.json: what transformers computes for classifiers, both
those that Model.Save wrote and published ones.

    go test .. -run TestLogitsEqualTransformers -save /tmp/saved
    python make_logits.py /tmp/saved/* $CTIMILL_ENCODERS/{bert-base-NER,ms-marco*,*sst-2*}

It fails if transformers misses a tensor in a folder that Model.Save wrote.
"""
import json
import re
import sys
from pathlib import Path

import torch
import transformers as tf

PAIR = ("Who drops it?", "The loader drops a file in Berlin.")

golden = {}
for folder in map(Path, sys.argv[1:]):
    kind = getattr(tf, tf.AutoConfig.from_pretrained(folder).architectures[0])
    model, loading = kind.from_pretrained(folder, attn_implementation="eager", output_loading_info=True)
    assert not loading["missing_keys"], loading
    inputs = tf.AutoTokenizer.from_pretrained(folder)(*PAIR, return_tensors="pt")
    with torch.no_grad():
        logits = model.eval()(**inputs).logits.flatten().tolist()
    golden[folder.name] = {"IDs": inputs.input_ids[0].tolist(), "Logits": [round(x, 7) for x in logits]}
    if folder.name.startswith("tiny"):
        golden[folder.name]["Tensors"] = sorted(key for key in model.state_dict() if not re.search(r"\.layers?\.", key))
lines = (f"{json.dumps(name)}:{json.dumps(case, separators=(',', ':'))}" for name, case in sorted(golden.items()))
(Path(__file__).parent / "golden" / "logits.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
