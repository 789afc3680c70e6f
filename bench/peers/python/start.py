"""The least that a Python program does to embed sentences, for timing from a cold process.

    start.py GRAPH TOKENIZER_JSON THREADS < sentences
"""
import sys

import numpy as np
import onnxruntime as ort
from tokenizers import Tokenizer

from worker import padded

ort.disable_telemetry_events()
options = ort.SessionOptions()
options.intra_op_num_threads = int(sys.argv[3])
session = ort.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
tokenizer = Tokenizer.from_file(sys.argv[2])
tokenizer.no_padding()
sequences = sorted((encoding.ids for encoding in tokenizer.encode_batch(list(sys.stdin))), key=len)
for ids, mask in padded(sequences, 8, np.int32):
    states = session.run(None, {"ids": ids, "types": ids * 0, "mask": mask})[0]
    vectors = (states * mask[:, :, None]).sum(1) / mask.sum(1, keepdims=True)
    print(vectors[:, 0])
