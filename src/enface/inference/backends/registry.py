"""Finding the backend for an avatar."""

from pkgutil import resolve_name

from enface.avatar.file import AvatarParts
from enface.avatar.graph import Graph
from enface.avatar.manifest import Crop, Layout, PlateLayout, Window
from enface.inference.backends.base import Backend

# Imported on first use, as some need libraries that are slow to import.
BACKENDS = {
    PlateLayout: "plate:PlateBackend",
    Layout: "layered:LayeredBackend",
    Window: "egocentric:EgocentricBackend",
    Crop: "reenactgan:ReenactGanBackend",
}


def create_backends(parts: AvatarParts) -> dict[str, Backend]:
    """One for each person, by name."""
    manifest = parts.manifest
    backend_class = resolve_name(f"{__package__}.{BACKENDS[type(manifest.layout)]}")
    graphs = {
        member: Graph(content, on_all_cores=manifest.recipe != "fast")
        for member, content in parts.graphs.items()
    }
    return {name: backend_class(parts, name, graphs) for name in parts.people}
