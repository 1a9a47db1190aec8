"""Fitting nets to made-up segments. It imports only what a bare GPU host has."""

from dataclasses import fields, replace

import numpy as np
import pytest
import torch

from voxtune.method import Context, Epochs, Imbalance, Labelled, Spectrogram, Unlabelled
from voxtune.method.space import defaults
from voxtune_trainables.cnn import Cnn
from voxtune_trainables.fixmatch import FixMatch
from voxtune_trainables.mean_teacher import MeanTeacher
from voxtune_trainables.sgan import Sgan
from voxtune_trainables.sgan_baseline import SganBaseline
from voxtune_trainables.vae import Vae
from voxtune_trainables.vae_baseline import VaeBaseline
from voxtune_trainables.vgg16 import Vgg16

SEMI_SUPERVISED = [Sgan, Vae, FixMatch, MeanTeacher]
NETS = [Cnn, Vgg16, SganBaseline, VaeBaseline, *SEMI_SUPERVISED]
BRIEFLY = {"width": 0.125, "batch_size": 8, "epochs": 3, "min_steps": 0}
BRIEFLY |= {"pretraining_epochs": 1, "pretraining_min_steps": 0}

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def as_samples(images, labels):
    """Images from 0 to 1 as the segments of one recording."""
    segments, index = np.rint(255 * images.clip(0, 1)).astype(np.uint8), np.arange(len(images))
    return Labelled(segments.__getitem__, index, index, 0 * index, 0 * index, index, 0 * index, labels, index)


def without_labels(samples):
    return Unlabelled(**{field.name: getattr(samples, field.name) for field in fields(Unlabelled)})


def bands(n, seed, noise=0.05, side=16):
    """Each class has its energy in every other band of four bins, under noise."""
    labels = np.arange(n) % 2
    is_loud = np.arange(side) // 4 % 2 == labels[:, None, None]
    return as_samples(0.4 + 0.2 * is_loud + np.random.default_rng(seed).normal(0, noise, (n, side, side)), labels)


def context_for(labelled, seed=0, **others):
    return Context(seed, imbalance=Imbalance.of([(labelled.group, labelled.labels)]), **others)


def fit(method, labelled, pool, device="cpu", seed=0, watch=None, **params):
    """As a study fits: the stage first, and the pool only for a method that asks for it."""
    params, pool = defaults(method.space) | params, without_labels(pool)
    context = context_for(labelled, seed, gpus=0.25 * (device == "cuda"), features=Spectrogram())
    if stage := method.stage_for(params):
        samples = pool if stage.over == "pool" else without_labels(labelled)
        prepared = method().prepare(samples, {name: params[name] for name in stage.params}, context)
        context = replace(context, prepared=prepared)
    context = replace(context, epochs=watch or Epochs())
    return method().fit(labelled, pool if method.uses_pool else pool[:0], params, context)


def accuracy(classifier, samples):
    return (classifier.predict(samples.inputs()).argmax(axis=1) == samples.labels).mean()


class Noted(Epochs):
    """Keeps each epoch's losses and state, and with `validation` predicts it as a trial does."""

    def __init__(self, validation=None):
        self.losses, self.states, self.figures, self._validation = [], [], {}, validation

    def note(self, values):
        self.figures |= values

    def ended(self, losses, state=None, classifier=None):
        self.losses.append(losses)
        self.states.append({name: array.copy() for name, array in state().items()})
        if self._validation is not None:
            classifier().predict(self._validation.inputs())
