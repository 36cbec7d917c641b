"""The torch.backends entry point. Every `import torch` in a CommJob runs it, so it must never fail."""

import warnings


def register() -> None:
    try:
        import commjob.torch  # noqa: F401, PLC0415
    except Exception as error:  # noqa: BLE001
        warnings.warn(f"The commjob backend of torch.distributed is not available: {error}", stacklevel=2)
