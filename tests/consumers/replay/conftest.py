from ..worker.conftest import rig  # noqa: F401
