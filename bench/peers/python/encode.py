"""Runs the forward pass in one of the peers.

    encode.py onnxruntime|openvino|pytorch|llama.cpp
"""
import http.client
import json
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from worker import answer, import_openvino, one_by_one, read_job, requests, serve


def with_onnxruntime(job: dict) -> None:
    import onnxruntime as ort

    ort.disable_telemetry_events()
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1 if job["Streams"] else job["Threads"]
    session = ort.InferenceSession(job["Model"], options, providers=["CPUExecutionProvider"])

    def run(ids, mask):
        return session.run(None, {"ids": ids, "types": ids * 0, "mask": mask})[0]

    def side_by_side(batches, keep):
        return [states for states in threads.map(run, *zip(*batches)) if keep]

    with ThreadPoolExecutor(job["Threads"]) as threads:
        serve(ort.__version__, side_by_side if job["Streams"] else one_by_one(run), np.int32)


def with_pytorch(job: dict) -> None:
    import torch
    from transformers import AutoModel

    torch.set_num_threads(job["Threads"])
    model = AutoModel.from_pretrained(job["Model"], dtype={"f32": torch.float32, "bf16": torch.bfloat16}[job["Precision"]]).eval()
    model.pooler = None

    @torch.inference_mode()
    def run(ids, mask):
        return model(torch.from_numpy(ids), attention_mask=torch.from_numpy(mask)).last_hidden_state.float().numpy()

    serve(torch.__version__, one_by_one(run))


def with_openvino(job: dict) -> None:
    ov = import_openvino()
    streams = job["Threads"] if job["Streams"] else 1
    model = ov.Core().compile_model(job["Model"], "CPU", {"INFERENCE_NUM_THREADS": job["Threads"], "NUM_STREAMS": str(streams)})
    version, request, queue = ov.__version__.split("-")[0], model.create_infer_request(), ov.AsyncInferQueue(model, streams)
    run = one_by_one(lambda ids, mask: request.infer([ids, mask], share_inputs=True, share_outputs=True)[0])

    def side_by_side(batches, keep):
        if keep:
            return run(batches, keep)
        for batch in batches:
            queue.start_async(list(batch), share_inputs=True)
        queue.wait_all()
        return []

    serve(version, side_by_side if job["Streams"] else run)


class LlamaServer(http.client.HTTPConnection):
    """llama-server on a socket in the file system. It batches as many sequences as it has slots."""

    def __init__(self, job: dict, slots: int, folder: str):
        super().__init__("localhost")
        self.slots, self.path, size = slots, f"{folder}/{slots}.sock", str(512 * slots)
        self.process = subprocess.Popen(
            ["llama-server", "--offline", "--model", job["Model"], "--host", self.path, "--embeddings", "--pooling", "mean", "--cache-ram", "0",
             "--threads", str(job["Threads"]), "--parallel", str(slots), "-c", size, "-b", "512", "-ub", "512", "--log-disable"],
            stdout=subprocess.DEVNULL)
        while self.process.poll() is None and not self.is_ready():
            time.sleep(0.05)

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(self.path)

    def ask(self, method: str, path: str, body=None) -> bytes:
        try:
            self.request(method, path, body)
            return self.getresponse().read()
        finally:
            self.close()

    def is_ready(self) -> bool:
        try:
            return b'"ok"' in self.ask("GET", "/health")
        except OSError:
            return False

    def stop(self):
        self.process.terminate()
        self.process.wait()
        Path(self.path).unlink(missing_ok=True)


def with_llama_cpp(job: dict) -> None:
    """The time includes the exchange with the server, but not our reading of its JSON."""
    server = None
    with tempfile.TemporaryDirectory() as folder:
        try:
            for request in requests():
                sequences, size = request["Sequences"], request["Batch"]
                if server and server.slots != size:
                    server.stop()
                if not server or server.slots != size:
                    server = LlamaServer(job, size, folder)
                bodies = [json.dumps({"input": group}) for group in ([[s] for s in sequences] if size == 1 else [sequences])]
                start = time.perf_counter()
                replies = [server.ask("POST", "/v1/embeddings", body) for body in bodies]
                seconds = time.perf_counter() - start
                vectors = [row["embedding"] for reply in replies for row in json.loads(reply)["data"]]
                answer(json.loads(server.ask("GET", "/props"))["build_info"].split("-")[0], seconds, vectors if request["Vectors"] else [])
        finally:
            if server:
                server.stop()


if __name__ == "__main__":
    {"onnxruntime": with_onnxruntime, "openvino": with_openvino, "pytorch": with_pytorch, "llama.cpp": with_llama_cpp}[sys.argv[1]](read_job())
