"""A status for `/diagnostics`."""

from collections.abc import Mapping
from typing import Literal

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Header

Level = Literal["OK", "WARN", "ERROR"]


def make_diagnostics(
    header: Header, name: str, level: Level, summary: str, values: Mapping[str, object]
) -> DiagnosticArray:
    """Values of None are not known yet, and are left out."""
    pairs = [
        KeyValue(key=key, value=f"{value:.1f}" if isinstance(value, float) else str(value))
        for key, value in values.items()
        if value is not None
    ]
    status = DiagnosticStatus(
        level=getattr(DiagnosticStatus, level), name=name, message=summary, hardware_id="none", values=pairs
    )
    return DiagnosticArray(header=header, status=[status])
