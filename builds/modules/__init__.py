"""This package is the server's side of a Spark module. It uses asyncio, and no Django."""

from builds.modules.ancestors import CacheKey
from builds.modules.folders import Input
from builds.modules.host import ModuleConfig, ModuleDied
from builds.modules.leftovers import end_leftovers
from builds.modules.module import Module
from builds.modules.sandbox import Launch, sandbox_available, sandboxed

__all__ = [
    "CacheKey",
    "Input",
    "Launch",
    "Module",
    "ModuleConfig",
    "ModuleDied",
    "end_leftovers",
    "sandbox_available",
    "sandboxed",
]
