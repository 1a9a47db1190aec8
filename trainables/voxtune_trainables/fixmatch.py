from typing import TYPE_CHECKING

from voxtune.method import Context, LogUniform, Params, Share
from voxtune_trainables.neural import MASKED, POOL, TRAINING, NetMethod

if TYPE_CHECKING:
    from voxtune_trainables.neural import Shape, Supervised, Tensor


class FixMatch(NetMethod):
    """On the GAN's trunk: confident answers on pool segments become the labels of their masked copies."""

    source = "Sohn et al. 2020"
    space = {
        **TRAINING,
        **POOL,
        "masked": MASKED,
        "pool_weight": LogUniform(0.1, 10, default=1.0),
        "threshold": Share(0.7, 0.99, default=0.95),
    }
    uses_pool = True
    twin = "sgan-baseline"

    def learner(self, shape: Shape, class_counts: Tensor, params: Params, context: Context) -> Supervised:
        from voxtune_trainables.nets.augmentation import Augmentation
        from voxtune_trainables.nets.discriminator import Discriminator
        from voxtune_trainables.nets.learners.consistency import PseudoLabelling

        net = Discriminator(shape, len(class_counts), params["width"])
        views = Augmentation.of(context, params["masked"])
        return PseudoLabelling(net, class_counts, views, params["pool_weight"], params["threshold"])
