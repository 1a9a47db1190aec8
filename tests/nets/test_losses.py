"""Each loss on a case small enough to work out from its equation, with the nets' outputs dictated."""

import math

import pytest
import torch
from scipy import integrate, stats
from torch import nn

from voxtune_trainables.nets.base import ClassLogits
from voxtune_trainables.nets.learners.adversarial import Adversarial
from voxtune_trainables.nets.learners.base import Batch, Supervised
from voxtune_trainables.nets.learners.consistency import PseudoLabelling, Teaching
from voxtune_trainables.nets.learners.variational import Variational

EVEN = torch.ones(2)
LABELS = torch.tensor([1, 0])


def logits(*probabilities):
    """(n, 1), whose sigmoid is these."""
    return torch.tensor(probabilities).logit()[:, None]


def two_classes(*probabilities):
    return torch.tensor([[1 - p, p] for p in probabilities]).log()


def mean_log(*probabilities):
    return sum(map(math.log, probabilities)) / len(probabilities)


def step(learner, batch):
    """The reported losses, and what each optimiser was asked to minimise."""
    minimised = {}
    learner.descend = lambda loss, which=0: minimised.update({which: loss.item()})
    return {name: loss.item() for name, loss in learner.step(batch).items()}, minimised


def test_two_classes_have_one_sigmoid_neuron_and_both_terms_of_the_cross_entropy():
    neuron = ClassLogits(1, 2)
    neuron.load_state_dict({"weight": torch.ones(1, 1), "bias": torch.zeros(1)})
    _, minimised = step(Supervised(neuron, EVEN), Batch(logits(0.8, 0.4), LABELS, None))
    assert minimised == pytest.approx({0: -mean_log(0.8, 0.6)})


def test_the_class_loss_takes_the_nets_answer_as_one_under_equal_priors():
    _, minimised = step(
        Supervised(nn.Identity(), torch.tensor([30.0, 10.0])), Batch(two_classes(0.8, 0.4), LABELS, None)
    )
    by_bayes = [0.8 * 10 / (0.8 * 10 + 0.2 * 30), 0.6 * 30 / (0.6 * 30 + 0.4 * 10)]
    assert minimised == pytest.approx({0: -mean_log(*by_bayes)})


class Columns(nn.Module):
    def __init__(self, columns):
        super().__init__()
        self.columns = columns

    def forward(self, features):
        return features[:, self.columns]


def features(realness, pathology=(0.5, 0.5)):
    return torch.cat([logits(*realness), two_classes(*pathology)], 1)


@pytest.mark.parametrize("has_pool", [True, False])
@pytest.mark.parametrize("kind", ["minimax", "non-saturating", "feature-matching"])
def test_the_gans_losses(kind, has_pool):
    gan = Adversarial((16, 16), EVEN, 0.125, kind)
    gan.net.trunk, gan.net.head, gan.realness = nn.Identity(), Columns([1, 2]), Columns([0])
    labelled, pool, generated = features((0.9, 0.7), (0.8, 0.4)), features((0.6, 0.95)), features((0.2, 0.3))
    gan.generate = lambda n: generated
    losses, minimised = step(gan, Batch(labelled, LABELS, pool if has_pool else None))
    discriminator = -mean_log(0.9, 0.7) - mean_log(1 - 0.2, 1 - 0.3) - has_pool * mean_log(0.6, 0.95)
    columns = zip((pool if has_pool else labelled).T.tolist(), generated.T.tolist(), strict=True)
    generator = {
        "minimax": mean_log(1 - 0.2, 1 - 0.3),
        "non-saturating": -mean_log(0.2, 0.3),
        "feature-matching": sum((sum(real) / 2 - sum(made) / 2) ** 2 for real, made in columns) / 3,
    }[kind]
    assert losses["discriminator_loss"] == pytest.approx(discriminator)
    assert minimised == pytest.approx({0: discriminator - mean_log(0.8, 0.6), 1: generator})


def test_the_vaes_loss():
    vae, pixels = Variational((16, 16), 0.125, beta=4.0), torch.tensor([[1.0, 0.0], [0.25, 1.0]])
    means, variances = torch.tensor([[0.0, 1.0], [-2.0, 0.5]]), torch.tensor([[1.0, 0.5], [2.0, 0.1]])
    vae.autoencoder.forward = lambda images: (torch.tensor([[0.9, 0.2], [0.4, 0.7]]).logit(), means, variances.log())
    losses, minimised = step(vae, Batch(pixels, LABELS, None))

    def divergence(mean, variance):
        q = stats.norm(mean, variance**0.5)
        return integrate.quad(lambda z: q.pdf(z) * (q.logpdf(z) - stats.norm.logpdf(z)), -15, 15, points=[mean])[0]

    expected = {
        "reconstruction_loss": -math.log(0.9 * 0.8 * 0.4**0.25 * 0.6**0.75 * 0.7) / 2,
        "divergence": sum(map(divergence, means.flatten().tolist(), variances.flatten().tolist(), strict=True)) / 2,
    }
    assert losses == pytest.approx(expected)
    assert minimised == pytest.approx({0: expected["reconstruction_loss"] + 4 * expected["divergence"]})


def test_the_vaes_latent_is_drawn_with_its_mean_and_variance():
    torch.manual_seed(0)
    net = Variational((16, 16), 0.125, beta=1.0).autoencoder
    net.decoder, net.log_variance.bias.data[:] = nn.Identity(), math.log(9)
    latent, mean, log_variance = net(torch.rand(200, 1, 16, 16))
    standardised = (latent - mean) / log_variance.exp().sqrt()
    assert (standardised.mean().item(), standardised.std().item()) == pytest.approx((0, 1), abs=0.03)


class GivenViews:
    """An image is the answer on its weak view, followed by the answer on its strong view."""

    weak, strong = Columns([0, 1]), Columns([2, 3])


def views(weak, strong):
    return torch.cat([two_classes(*weak), two_classes(*strong)], 1)


def test_fixmatchs_loss_counts_only_confident_guesses():
    learner = PseudoLabelling(nn.Identity(), EVEN, GivenViews, weight=2.0, threshold=0.95)
    pool = views((0.97, 0.01, 0.9), (0.6, 0.3, 0.1))
    losses, minimised = step(learner, Batch(views((0.8, 0.4), (0.5, 0.5)), LABELS, pool))
    assert losses["confident_share"] == pytest.approx(2 / 3)
    assert minimised == pytest.approx({0: -mean_log(0.8, 0.6) - 2 * math.log(0.6 * 0.7) / 3})


def test_mean_teachers_loss_is_ramped_up():
    learner = Teaching(nn.Identity(), EVEN, GivenViews, weight=3.0, memory=100, ramp_steps=2)
    batch = Batch(views((0.8, 0.4), (0.5, 0.5)), LABELS, views((0.9, 0.2), (0.6, 0.3)))
    for ramp in (math.exp(-5 * 0.5**2), 1, 1):
        assert step(learner, batch)[1] == pytest.approx({0: -mean_log(0.8, 0.6) + 3 * ramp * (0.3**2 + 0.1**2) / 2})


def test_the_teacher_is_a_plain_mean_of_the_students_and_then_a_running_one():
    learner, averages = Teaching(nn.PReLU(), EVEN, GivenViews, weight=1.0, memory=2, ramp_steps=1), []
    for weight in (4.0, 2.0, 7.0):
        learner.net.weight.data[:] = weight
        step(learner, Batch(views((0.8, 0.4), (0.5, 0.5)), LABELS, None))
        averages.append(learner.classifier.weight.item())
    assert averages == [4, (4 + 2) / 2, (3 + 7) / 2]
