"""Records what Hugging Face's `transformers` computes, in f64, for the tests of `gallery gpt2`.

Usage, in this folder: pip install torch transformers; python reference.py DISTILGPT2_FOLDER
"""

import json
import sys

import numpy
import torch
from transformers import GPT2Config, GPT2LMHeadModel


@torch.no_grad()
def run(model, prompt, count):
    """The prompt's last logits, and the greedy tokens. It uses no cache."""
    model, tokens, rows = model.double().eval(), list(prompt), []
    for _ in range(count):
        rows.append(model(torch.tensor([tokens]), use_cache=False).logits[0, -1])
        best, second = rows[-1].topk(2).values
        assert best - second > 2e-3, "rounding could change this choice"
        tokens.append(int(rows[-1].argmax()))
    return rows[0].float().numpy(), tokens[len(prompt):]


def weights(name, count):
    """As in main.rs. Each is exact in f16 and in bf16. Large biases would make one token repeat."""
    state = sum(byte * i for i, byte in enumerate(name.encode(), 1))
    for _ in range(count):
        state = (state * 1664525 + 1013904223) % 2**32
        yield ((state >> 24) - 128) / (2048 if name.endswith("bias") else 128)


def small(prompt_len, count, **settings):
    model = GPT2LMHeadModel(GPT2Config(bos_token_id=0, eos_token_id=0, **settings))
    shapes = {}
    for name, tensor in model.named_parameters():
        name = name.removeprefix("transformer.")
        tensor.data = torch.tensor(list(weights(name, tensor.numel()))).reshape(tensor.shape)
        shapes[name] = list(tensor.shape)
    prompt = [(7 * i * i + 3 * i + 5) % settings["vocab_size"] for i in range(prompt_len)]
    logits, tokens = run(model, prompt, count)
    logits = [round(float(logit), 6) for logit in logits]
    return dict(config=settings, shapes=shapes, prompt=prompt, logits=logits, tokens=tokens)


sizes = dict(vocab_size=37, n_positions=16, n_embd=18, n_head=3, n_layer=2)
cases = [
    small(9, 7, **sizes),
    small(1, 4, **sizes, n_inner=7, layer_norm_epsilon=0.5, tie_word_embeddings=False),
    small(5, 4, **sizes, scale_attn_weights=False, activation_function="gelu_pytorch_tanh"),
    small(5, 4, **sizes, scale_attn_by_inverse_layer_idx=True, activation_function="gelu_fast"),
    # The prompt fills one chunk of attention and part of the next, and the steps cross into a third.
    small(126, 5, vocab_size=41, n_positions=131, n_embd=10, n_head=2, n_layer=2, tie_word_embeddings=False),
    # A head is wider than its block, and so is a row of the layer norm.
    small(3, 3, vocab_size=29, n_positions=8, n_embd=261, n_head=3, n_layer=1, n_inner=33),
]
with open("small.jsonl", "w") as file:
    file.writelines(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)

# "The graphics card runs thousands of threads at once, and each of them"
prompt = [464, 9382, 2657, 4539, 4138, 286, 14390, 379, 1752, 11, 290, 1123, 286, 606]
logits, tokens = run(GPT2LMHeadModel.from_pretrained(sys.argv[1]), prompt, 20)
numpy.save("distilgpt2.npy", logits)
with open("distilgpt2.txt", "w") as file:
    file.writelines(",".join(map(str, ids)) + "\n" for ids in [prompt, tokens])
