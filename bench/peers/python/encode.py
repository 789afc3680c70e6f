"""Runs the forward pass in one of the Python peers.

    encode.py onnxruntime|pytorch|openvino
"""
import sys

import numpy as np

from worker import read_job, serve


def with_onnxruntime(job: dict) -> None:
    import onnxruntime as ort

    ort.disable_telemetry_events()
    options = ort.SessionOptions()
    options.intra_op_num_threads = job["Threads"]
    session = ort.InferenceSession(job["Model"], options, providers=["CPUExecutionProvider"])
    serve(job, ort.__version__, lambda ids, mask: session.run(None, {"ids": ids, "types": ids * 0, "mask": mask})[0], np.int32)


def with_pytorch(job: dict) -> None:
    import torch
    from transformers import AutoModel

    torch.set_num_threads(job["Threads"])
    model = AutoModel.from_pretrained(job["Model"], dtype=torch.float32).eval()
    model.pooler = None

    @torch.inference_mode()
    def run(ids, mask):
        return model(torch.from_numpy(ids), attention_mask=torch.from_numpy(mask)).last_hidden_state.numpy()

    serve(job, torch.__version__, run)


def with_openvino(job: dict) -> None:
    sys.modules["openvino.tools.ovc"] = None  # importing the converter sends telemetry
    import openvino as ov

    # Left alone, it computes in bfloat16 where the CPU can.
    settings = {"INFERENCE_NUM_THREADS": job["Threads"], "PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    request = ov.Core().compile_model(job["Model"], "CPU", settings).create_infer_request()
    serve(job, ov.__version__.split("-")[0], lambda ids, mask: request.infer([ids, mask], share_inputs=True, share_outputs=True)[0])


if __name__ == "__main__":
    {"onnxruntime": with_onnxruntime, "pytorch": with_pytorch, "openvino": with_openvino}[sys.argv[1]](read_job())
