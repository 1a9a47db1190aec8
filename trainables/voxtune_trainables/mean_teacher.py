from typing import TYPE_CHECKING

from voxtune.method import Context, Fixed, LogUniform, Params
from voxtune_trainables.neural import MASKED, POOL, TRAINING, NetMethod

if TYPE_CHECKING:
    from voxtune_trainables.neural import Shape, Supervised, Tensor


class MeanTeacher(NetMethod):
    """On the GAN's trunk: on masked pool segments, the net follows a running average of itself."""

    source = "Tarvainen and Valpola 2017"
    space = {
        **TRAINING,
        **POOL,
        "masked": MASKED,
        "pool_weight": LogUniform(0.3, 30, default=3.0),
        "teacher_steps": LogUniform(10, 1000, default=100.0),
        "ramp_steps": Fixed(200, above=0),
    }
    uses_pool = True
    twin = "sgan-baseline"

    def learner(self, shape: Shape, class_counts: Tensor, params: Params, context: Context) -> Supervised:
        from voxtune_trainables.nets.augmentation import Augmentation
        from voxtune_trainables.nets.discriminator import Discriminator
        from voxtune_trainables.nets.learners.consistency import Teaching

        net = Discriminator(shape, len(class_counts), params["width"])
        views = Augmentation.of(context, params["masked"])
        return Teaching(net, class_counts, views, params["pool_weight"], params["teacher_steps"], params["ramp_steps"])
