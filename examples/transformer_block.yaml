doc: A pre-norm causal transformer block. Its flat names are those of `torch.nn.TransformerEncoderLayer`.
import: [nn]
dims: {Model: 8}
components:
  main:
    doc: Self-attention and a feed-forward network, each added to its input.
    args:
      - x: input f32[Batch, Seq, Model]
      - heads: param i64 = 2
      - y: output f32[Batch, Seq, Model]
    body:
      - norm1: h = nn.LayerNorm(x)
      - self_attn: h = nn.MultiheadAttention(h, h, h, heads, is_causal=true)
      - y = x + h
      - norm2: h = nn.LayerNorm(y)
      - linear1: h = nn.Linear(h, 4 * Model)
      - linear2: h = nn.Linear(nn.gelu(h), Model)
      - y += h
