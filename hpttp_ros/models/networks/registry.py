"""From a network's name to the network."""

from collections.abc import Callable
from inspect import signature
from pkgutil import resolve_name

from torch import nn

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.spec import Spec

NETWORKS = {
    name.lower(): f"{__package__}.{name.lower()}:{name}"
    for name in ("Mlp", "ResSup", "Ltd", "HisRep", "MsrGcn", "Pgbig", "Spgsn", "Simlpe")
}


def build_network(spec: Spec) -> nn.Module:
    """`spec.network` is one of ours, or `module:Class`."""
    name = spec.network
    if name not in NETWORKS and ":" not in name:
        raise HpttpError(f"unknown network {name!r}: choose from {', '.join(NETWORKS)}, or give module:Class")
    try:
        kind = resolve_name(NETWORKS.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise HpttpError(f"cannot import the network {name} ({error}): put its folder on PYTHONPATH") from error
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise HpttpError(f"{name} is not a network: name a subclass of torch.nn.Module")
    if not (_takes(kind.__init__, "self", "spec") and _takes(kind.forward, "self", "joints", "seen")):
        raise HpttpError(f"{name} cannot be called: give it __init__(self, spec) and forward(self, joints, seen)")
    network = kind(spec)
    if not list(network.parameters()):
        raise HpttpError(f"{name} has nothing to train: give it at least one parameter")
    return network


def _takes(function: Callable[..., object], *arguments: str) -> bool:
    try:
        signature(function).bind(*arguments)
    except TypeError:
        return False
    return True
