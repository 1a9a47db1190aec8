"""Small encoders with random weights, in folders as transformers saves them. It imports only what a GPU host has."""

import torch
import transformers

_WAVEFORM = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 32}
_WAVEFORM |= {"conv_dim": (16,) * 7, "num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}
_WHISPER = {"d_model": 32, "encoder_layers": 4, "decoder_layers": 1, "max_target_positions": 4}
_WHISPER |= {
    f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in [("attention_heads", 2), ("ffn_dim", 32)]
}


def small_encoder(folder, kind, seed=0, **settings):
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(kind, **(_WHISPER if kind == "whisper" else _WAVEFORM) | settings)
    model = transformers.AutoModel.from_config(config).eval()
    with torch.no_grad():
        for name, tensor in model.named_parameters():
            tensor += 0.1 * torch.randn_like(tensor) * ("bias" in name or "norm" in name)  # they start at 0 or 1
    model.save_pretrained(folder)
    return model
