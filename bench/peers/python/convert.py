"""Writes an encoder in the form that a peer reads, which the name of OUT chooses.

    convert.py ENCODER_DIR OUT < sequences
"""
import json
import logging
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from worker import import_openvino, padded


def load_weights(folder: Path) -> dict[str, np.ndarray]:
    return {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value.astype(np.float32)
        for name, value in load_file(folder / "model.safetensors").items()
    }


def fused_graph(folder: Path) -> onnx.ModelProto:
    """Builds BERT from ONNX Runtime's own fused operators, which is its fastest form."""
    config = json.loads((folder / "config.json").read_text())
    if config["model_type"] != "bert":
        sys.exit(f"the ONNX Runtime peer runs BERT, not {config['model_type']}")
    hidden, inner, eps = config["hidden_size"], config["intermediate_size"], config["layer_norm_eps"]
    stored, nodes, constants = load_weights(folder), [], []

    def read(name: str, *shape: int) -> np.ndarray:
        return stored[name].reshape(shape)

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
                     per_channel=True, reduce_range=True,  # seven bits, which cannot saturate without VNNI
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


def save_nncf_int8(folder: Path, out: str) -> None:
    """Quantises as OpenVINO's guide for transformers does, calibrated on the JSON list of sequences on standard input."""
    ov = import_openvino()
    import nncf

    plain = Path(out).with_name("plain.onnx")
    if not plain.exists():
        save_plain(folder, str(plain))
    samples = [list(batch) for batch in padded(json.load(sys.stdin), 1, np.int64)]
    model = nncf.quantize(ov.Core().read_model(plain), nncf.Dataset(samples), model_type=nncf.ModelType.TRANSFORMER, subset_size=len(samples))
    ov.save_model(model, out, compress_to_fp16=False)


def save_gguf(folder: Path, out: str) -> None:
    import gguf

    config, kind = json.loads((folder / "config.json").read_text()), gguf.GGMLQuantizationType[Path(out).stem.upper()]
    writer = gguf.GGUFWriter(out, "bert")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    writer.add_token_list((folder / "vocab.txt").read_text().split("\n")[:config["vocab_size"]])  # it is given ids, never text
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for published, value in load_weights(folder).items():
        if not published.startswith(("embeddings.", "encoder.")) or published.endswith("position_ids"):
            continue
        name = names.get_name(published, try_suffixes=(".weight", ".bias"))
        if value.ndim == 2 and published.startswith("encoder."):
            writer.add_tensor(name, gguf.quants.quantize(value, kind), raw_dtype=kind)
        else:
            writer.add_tensor(name, value)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    save = {"fused.onnx": save_f32, "fused-int8.onnx": save_int8, "plain.onnx": save_plain, "nncf-int8.xml": save_nncf_int8,
            "bf16.gguf": save_gguf, "q8_0.gguf": save_gguf}[Path(sys.argv[2]).name]
    save(Path(sys.argv[1]), sys.argv[2])
