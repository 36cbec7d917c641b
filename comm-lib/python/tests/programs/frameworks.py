"""Trains one small model in the plain way of the framework that the first argument names, and prints its weights.

Further arguments are "defaults", which leaves out what makes one world on CPUs, or the name of a backend to ask for.
"""

import os
import sys
import tempfile

import torch
import torch.distributed as dist

FRAMEWORK, *OPTIONS = sys.argv[1:]
ONE_WORLD = "defaults" not in OPTIONS
BACKEND = "commjob" if "commjob" in OPTIONS else None

torch.manual_seed(3)
INPUTS = torch.randn(32, 4)
DATA = [{"x": x, "labels": x.sum(0, keepdim=True)} for x in INPUTS]


class Model(torch.nn.Linear):
    def forward(self, x, labels):
        return {"loss": (super().forward(x) - labels).square().mean()}


def with_lightning(model):
    import lightning  # noqa: PLC0415

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = model

        def training_step(self, batch):
            return self.model(**batch)["loss"]

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    shape = {"strategy": "ddp", "devices": int(os.environ["LOCAL_WORLD_SIZE"]), "num_nodes": 2} if ONE_WORLD else {}
    trainer = lightning.Trainer(max_epochs=2, default_root_dir=tempfile.mkdtemp(), enable_progress_bar=False, **shape)
    trainer.fit(Module(), torch.utils.data.DataLoader(DATA, batch_size=4))


def with_accelerate(model):
    from accelerate import Accelerator, InitProcessGroupKwargs  # noqa: PLC0415

    handlers = [InitProcessGroupKwargs(backend=BACKEND)] if BACKEND else []
    accelerator = Accelerator(cpu=ONE_WORLD, kwargs_handlers=handlers)
    loader = torch.utils.data.DataLoader(DATA, batch_size=4)
    model, optimizer, loader = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=0.1), loader)
    for batch in loader:
        optimizer.zero_grad()
        accelerator.backward(model(**batch)["loss"])
        optimizer.step()


def with_trainer(model):
    from transformers import Trainer, TrainingArguments  # noqa: PLC0415

    settings = {"per_device_train_batch_size": 4, "learning_rate": 0.1, "save_strategy": "no", "disable_tqdm": True}
    arguments = TrainingArguments(tempfile.mkdtemp(), use_cpu=ONE_WORLD, ddp_backend=BACKEND, **settings)
    Trainer(model, arguments, train_dataset=DATA).train()


MODEL = Model(4, 1)
{"lightning": with_lightning, "accelerate": with_accelerate, "trainer": with_trainer}[FRAMEWORK](MODEL)
print(f"weights {MODEL.weight.tolist()[0]} with {dist.get_backend() if dist.is_initialized() else None}")
