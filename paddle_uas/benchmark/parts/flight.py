"""`flight` on 75 and 750 photos, and on raw captures with their mosaic."""

from collections.abc import Iterator
from pathlib import Path

from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.timing import Row, command, program

PHOTO, CAPTURE = (600, 800), (960, 1280)  # pixels


def match_every_pair(folder: str) -> None:
    """The least that OpenCV's own exposure compensation needs: SIFT, every pair matched, and each photo rewritten."""
    import cv2

    features = []
    for path in sorted(Path(folder).glob("*.jpg")):
        photo = cv2.imread(str(path))
        small = cv2.resize(photo, (480, 360), interpolation=cv2.INTER_AREA)
        features.append(cv2.detail.computeImageFeatures2(cv2.SIFT_create(1000), small))
        cv2.imencode(".jpg", photo)
    cv2.detail_BestOf2NearestMatcher(False, 0.3).apply2(features)


def call_flight(folder: str, output: str) -> None:
    import paddle_uas

    paddle_uas.flight(folder, output)


def rows(bench: Bench) -> Iterator[Row]:
    from paddle_uas.simulation.flights import Survey, drifting_clouds

    few, many = bench.scaled(75), bench.scaled(750)
    runs = {}
    for count in (few, many):
        folder = bench.fresh()
        Survey(count, PHOTO, drifting_clouds).write_photos(folder)
        run = runs[count] = command("flight", folder, "-o", bench.fresh())
        if count == few:
            rival, seconds = "OpenCV's matching of every pair", program(match_every_pair, folder).seconds
            call = program(call_flight, folder, bench.fresh())
            yield Row(f"`paddle_uas.flight`, {count} photos of 800 x 600", rival, call.seconds, seconds, call.megabytes)
        else:
            rival, seconds = f"{few} photos, {many / few:.0f} times", runs[few].seconds * many / few
        yield Row(f"`flight`, {count} photos of 800 x 600", rival, run.seconds, seconds, run.megabytes)
    count, card = bench.scaled(36), bench.fresh()
    Survey(count, CAPTURE, drifting_clouds).write_captures(card)
    run = command("flight", card, "-o", bench.fresh(), "--mosaic", "--elevation", 20)
    alone = command("correct", card, "-o", bench.fresh())
    yield Row(
        f"`flight --mosaic`, {count} raw captures", "`correct` on each", run.seconds, alone.seconds, run.megabytes
    )
