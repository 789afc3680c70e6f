"""Writes an encoder as an ONNX graph for the peers.

    graphs.py f32|int8|plain ENCODER_DIR OUT
"""
import json
import logging
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file


def weight_reader(folder: Path):
    stored = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value
        for name, value in load_file(folder / "model.safetensors").items()
    }
    return lambda name, *shape: stored[name].astype(np.float32).reshape(shape)


def fused_graph(folder: Path) -> onnx.ModelProto:
    """Builds BERT from ONNX Runtime's own fused operators, which is its fastest form."""
    config = json.loads((folder / "config.json").read_text())
    if config["model_type"] != "bert":
        sys.exit(f"the ONNX Runtime peer runs BERT, not {config['model_type']}")
    hidden, inner, eps = config["hidden_size"], config["intermediate_size"], config["layer_norm_eps"]
    read, nodes, constants = weight_reader(folder), [], []

    def const(value: np.ndarray) -> str:
        constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"w{len(constants)}"))
        return constants[-1].name

    def op(kind: str, inputs: list[str], **attrs) -> str:
        domain = "" if kind == "MatMul" else "com.microsoft"
        out = f"t{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [out], out, domain=domain, **attrs))
        return out

    def norm(prefix: str) -> list[str]:
        return [const(read(f"{prefix}.LayerNorm.{part}", hidden)) for part in ("weight", "bias")]

    def project_and_norm(prefix: str, x: str, width: int, skip: str) -> str:
        y = op("MatMul", [x, const(read(f"{prefix}.dense.weight", hidden, width).T)])
        bias = const(read(f"{prefix}.dense.bias", hidden))
        return op("SkipLayerNormalization", [y, skip, *norm(prefix), bias], epsilon=eps)

    tables = [
        const(read(f"embeddings.{name}_embeddings.weight", config[size], hidden))
        for name, size in (("word", "vocab_size"), ("position", "max_position_embeddings"), ("token_type", "type_vocab_size"))
    ]
    nodes.append(helper.make_node(
        "EmbedLayerNormalization", ["ids", "types", *tables, *norm("embeddings"), "mask"],
        ["embedded", "lengths"], "embed", domain="com.microsoft", epsilon=eps))
    x = "embedded"
    for i in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{i}"
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        qkv = const(np.concatenate([read(f"{p}.weight", hidden, hidden).T for p in parts], axis=1))
        qkv_bias = const(np.concatenate([read(f"{p}.bias", hidden) for p in parts]))
        attended = op("Attention", [x, qkv, qkv_bias, "lengths"], num_heads=config["num_attention_heads"])
        x = project_and_norm(f"{layer}.attention.output", attended, hidden, x)
        up = op("MatMul", [x, const(read(f"{layer}.intermediate.dense.weight", inner, hidden).T)])
        up = op("BiasGelu", [up, const(read(f"{layer}.intermediate.dense.bias", inner))])
        x = project_and_norm(f"{layer}.output", up, inner, x)

    inputs = [helper.make_tensor_value_info(n, TensorProto.INT32, ["batch", "length"]) for n in ("ids", "types", "mask")]
    output = helper.make_tensor_value_info(x, TensorProto.FLOAT, ["batch", "length", hidden])
    graph = helper.make_graph(nodes, "bert", inputs, [output], constants)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)])


def save_f32(folder: Path, out: str) -> None:
    onnx.save(fused_graph(folder), out)


def save_int8(folder: Path, out: str) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    quantize_dynamic(fused_graph(folder), out, weight_type=QuantType.QInt8, op_types_to_quantize=["MatMul", "Attention"],
                     extra_options={"DefaultTensorType": TensorProto.FLOAT})


def save_plain(folder: Path, out: str) -> None:
    """Exports the standard operators that other runtimes read."""
    import torch
    from transformers import AutoModel

    class Encoder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = AutoModel.from_pretrained(folder, attn_implementation="eager")

        def forward(self, ids, mask):
            bias = (1 - mask[:, None, None, :].float()) * -1e9
            return self.model(ids, attention_mask=bias, token_type_ids=ids * 0).last_hidden_state

    example, names = torch.ones(2, 8, dtype=torch.long), ["input_ids", "attention_mask", "last_hidden_state"]
    torch.onnx.export(Encoder().eval(), (example, example), out, dynamo=False, opset_version=17, input_names=names[:2],
                      output_names=names[2:], dynamic_axes={name: {0: "batch", 1: "length"} for name in names})


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    {"f32": save_f32, "int8": save_int8, "plain": save_plain}[sys.argv[1]](Path(sys.argv[2]), sys.argv[3])
