"""The GAN and the VAE as the thesis draws them, in plain PyTorch. `net_steps.py` times voxtune against these."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional


def sizes(width, *published):
    return [round(width * size) for size in published]


def upsampler(channels, width):
    layers = []
    for channels_in, channels_out in pairwise([channels, *sizes(width, 64, 128, 256)]):
        layers += [
            nn.Upsample(scale_factor=2),
            nn.Conv2d(channels_in, channels_out, 3, padding=1),
            nn.ReLU(),
            nn.BatchNorm2d(channels_out),
        ]
    return nn.Sequential(*layers, nn.Conv2d(channels_out, 1, 3, padding=1))


def flat(maps):
    return maps.permute(0, 2, 3, 1).flatten(1)  # in Keras's order


class Gan(nn.Module):
    def __init__(self, side, width, lr):
        super().__init__()
        layers = []
        for channels_in, channels_out in pairwise([1, *sizes(width, 32, 64, 128, 256, 512)]):
            layers += [
                nn.Conv2d(channels_in, channels_out, 3, stride=2, padding=1),
                nn.LeakyReLU(0.2),
                nn.Dropout(0.25),
                nn.BatchNorm2d(channels_out),
            ]
        self.trunk, self.last_norm = nn.Sequential(*layers[:-1]), layers[-1]
        self.pathology, self.realness = (nn.Linear(channels_out * (side // 32) ** 2, 1) for _ in range(2))
        self.optimisers = [torch.optim.Adam(self.parameters(), lr)]
        self.noise_shape = (*sizes(width, 64), side // 8, side // 8)
        self.generator = upsampler(self.noise_shape[0], width)
        self.optimisers.append(torch.optim.Adam(self.generator.parameters(), lr))

    def step(self, images, labels, pool):
        def judged(features, truth):
            logits = self.realness(flat(features))
            return functional.binary_cross_entropy_with_logits(logits, torch.full_like(logits, truth))

        noise = torch.randn(len(images), *self.noise_shape, device=images.device, dtype=images.dtype)
        generated = torch.sigmoid(self.generator(noise))
        features = self.trunk(images)
        logits = self.pathology(flat(self.last_norm(features)))[:, 0]
        class_loss = functional.binary_cross_entropy_with_logits(logits, labels.to(logits.dtype))
        loss = judged(features, 1) + judged(self.trunk(generated.detach()), 0) + judged(self.trunk(pool), 1)
        descend(self.optimisers[0], class_loss + loss)
        generator_loss = -judged(self.trunk(generated), 0)
        descend(self.optimisers[1], generator_loss)
        return {"class_loss": class_loss, "discriminator_loss": loss, "generator_loss": generator_loss}


class Vae(nn.Module):
    def __init__(self, side, width, lr):
        super().__init__()
        *channels, size = sizes(width, 32, 64, 64, 64, 512)
        layers = []
        for channels_in, channels_out in pairwise([1, *channels]):
            layers += [
                nn.Conv2d(channels_in, channels_out, 3, padding=1),
                nn.ReLU(),
                nn.BatchNorm2d(channels_out),
                nn.MaxPool2d(2),
            ]
        self.convolutions = nn.Sequential(*layers)
        self.dense = nn.Sequential(nn.Linear(channels_out * (side // 16) ** 2, size), nn.ReLU(), nn.Dropout(0.3))
        self.mean, self.log_variance = nn.Linear(size, size), nn.Linear(size, size)
        self.decoder = nn.Sequential(
            nn.Linear(size, (side // 8) ** 2), nn.Unflatten(1, (1, side // 8, side // 8)), upsampler(1, width)
        )
        self.optimisers = [torch.optim.Adam(self.parameters(), lr)]

    def step(self, images, labels, pool):
        encoded = self.dense(flat(self.convolutions(images)))
        mean, log_variance = self.mean(encoded), self.log_variance(encoded)
        logits = self.decoder(mean + torch.exp(log_variance / 2) * torch.randn_like(mean))
        reconstruction = functional.binary_cross_entropy_with_logits(logits, images, reduction="sum") / len(images)
        divergence = -0.5 * torch.sum(1 + log_variance - mean**2 - log_variance.exp()) / len(images)
        descend(self.optimisers[0], reconstruction + divergence)
        return {"reconstruction_loss": reconstruction, "divergence": divergence}


def descend(optimiser, loss):
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
