"""`segment` on small images: each runtime, the Python function, and one image from a cold start."""

from collections.abc import Iterator
from pathlib import Path

from paddle_uas.benchmark import plain
from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.timing import Row, command, in_turn, per_call, program, python


def call_segment(folder: str, count: str, attribute: str) -> float:
    import paddle_uas

    paths = sorted(Path(folder).iterdir())
    return per_call(lambda index: getattr(paddle_uas.segment(paths[index % len(paths)]), attribute), int(count))


def run_graph(model: str) -> float:
    from paddle_uas.runtime.graph import probe
    from paddle_uas.runtime.model import load_model

    loaded = load_model(model)
    batch = probe(loaded.manifest.graphs["model"])
    return per_call(lambda _: loaded.graphs["model"](batch), 100, 5)


def rows(bench: Bench) -> Iterator[Row]:
    images, shipped, large = bench.sky / "images", bench.fresh(), bench.fresh()
    files = sorted(images.iterdir())
    start, each = plain.loop(bench, images, 100, "save")
    command("export", "--model", "ucloudnet_k4", "--save_dir", shipped)
    command("export", "--model", "ucloudnet_k4", "--opts", "input_size=304", "--save_dir", large)
    for name, options in (
        ("", []),
        (", UCloudNet k=4 as shipped, ONNX Runtime", ["--model", "ucloudnet_k4"]),
        (", UCloudNet k=4 as shipped, Paddle Inference", ["--model", shipped, "--runtime", "paddle"]),
        (", UCloudNet k=4 at 304², ONNX Runtime", ["--model", large]),
        (", UCloudNet k=4 at 304², Paddle Inference", ["--model", large, "--runtime", "paddle"]),
    ):
        run = command("segment", images, "-o", bench.fresh(), *options)
        work = f"`segment`, {len(files)} images of 300²{name}"
        yield Row(work, "plain loop", run.seconds, start + each * len(files), run.megabytes)

    many = 10 * len(files)
    run = command("segment", bench.copies(files, many), "-o", bench.fresh())
    yield Row(f"`segment`, {many} images of 300²", "plain loop", run.seconds, start + each * many, run.megabytes)

    run = program(call_segment, images, bench.scaled(200), "mask")
    yield Row("`paddle_uas.segment`, each image of 300²", "plain loop", run.reported, each, run.megabytes)

    rival, run = in_turn(
        lambda: python("-c", "import paddle"), lambda: command("segment", files[0], "-o", bench.fresh())
    )
    yield Row("`segment`, one image, whole process", "`import paddle`", run.seconds, rival.seconds, run.megabytes)

    run, rival = program(run_graph, "skynet"), program(run_graph, large)
    work = "SkyNet's graph, ONNX Runtime, one core"
    yield Row(work, "UCloudNet k=4 at 304²", run.reported, rival.reported, run.megabytes)
