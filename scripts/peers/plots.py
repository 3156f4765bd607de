"""The twin of plots.js, with matplotlib and Pillow. Their data is already on the host."""

import sys
import tempfile
from collections.abc import Callable

import numpy as np
from peer import median_ms, report

try:
    from matplotlib import colormaps
    from matplotlib.animation import PillowWriter
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from PIL import Image
except ImportError:
    print("matplotlib is not installed: its rows are left out", file=sys.stderr)
    sys.exit()


def time(name: str, save: Callable[[], object], who: str = "matplotlib") -> None:
    report(name, who, median_ms(save, 3), "ms")


def new_axes() -> Axes:
    return Figure(figsize=(9.6, 6), dpi=100).add_subplot(title="Title", xlabel="x", ylabel="y")


def line(path: str, x: np.ndarray, y: np.ndarray) -> None:
    axes = new_axes()
    axes.plot(x, y, label="y")
    axes.legend(loc="upper right")  # the default searches the data for a free corner
    axes.grid()
    axes.figure.savefig(path)


def scatter(path: str, x: np.ndarray, y: np.ndarray) -> None:
    axes = new_axes()
    axes.plot(x, y, "." if len(x) < 5000 else ",")  # much quicker than axes.scatter
    axes.grid()
    axes.figure.savefig(path)


def heat_map(path: str, field: np.ndarray) -> None:
    axes = new_axes()
    axes.figure.colorbar(axes.imshow(field))
    axes.figure.savefig(path)


def bare_frames(path: str, fields: list[np.ndarray]) -> None:
    palette = colormaps["inferno"](np.arange(256), bytes=True)[:, :3].tobytes()
    frames = [Image.fromarray(((field - field.min()) * (255 / np.ptp(field))).astype(np.uint8)) for field in fields]
    for frame in frames:
        frame.putpalette(palette)
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=40, compress_level=1, optimize=False)


def heat_maps(path: str, fields: list[np.ndarray]) -> None:
    axes = new_axes()
    picture = axes.imshow(fields[0])
    axes.figure.colorbar(picture)
    writer = PillowWriter(fps=25)
    with writer.saving(axes.figure, path, dpi=100):
        for field in fields:
            picture.set_data(field)
            writer.grab_frame()


def waves(side: int, phase: float) -> np.ndarray:
    across = np.linspace(0, 20, side, dtype=np.float32)
    return np.sin(across + phase) * np.cos(across[:, None])


def main(folder: str) -> None:
    random = np.random.default_rng(1)
    for n in (1000, 10_000_000):
        x = np.linspace(0, 20, n, dtype=np.float32)
        y = np.sin(x) + random.random(n, np.float32)
        for ending in ("png", "svg"):
            time(f"line of {n}, {ending}", lambda: line(f"{folder}/line.{ending}", x, y))
    for n in (1000, 1_000_000):
        x, y = random.random((2, n), np.float32)
        time(f"scatter of {n}, png", lambda: scatter(f"{folder}/scatter.png", x, y))
    for side in (64, 4096):
        field = waves(side, 0)
        time(f"heat map of {side}², png", lambda: heat_map(f"{folder}/heat.png", field))
    fields = [waves(512, i / 5) for i in range(30)]
    for ending in ("png", "gif"):
        time(f"30 bare frames of 512², {ending}", lambda: bare_frames(f"{folder}/bare.{ending}", fields), "Pillow")
    time("30 heat maps of 512², gif", lambda: heat_maps(f"{folder}/maps.gif", fields))


with tempfile.TemporaryDirectory() as scratch:
    main(scratch)
