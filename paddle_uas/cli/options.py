"""Options that several commands share."""

from argparse import ArgumentParser


def add_config(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument("-c", "--config", required=required, help="a YAML file, or the name of a packaged config")
    add_opts(parser)


def add_opts(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--opts",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="changes to the config, such as seed=1",
    )


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", choices=["cpu", "gpu"], help="default: the GPU if there is one")


def add_runtime(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--runtime", choices=["onnx", "paddle"], help="default: onnx. paddle uses the GPU if there is one"
    )


def add_scheduler(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="spread the work over this Dask cluster, which must share the files"
    )


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def add_raster(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--bands", help="the file's band order, such as blue,green,red,rededge,nir or 475,560,668,717,840"
    )
    parser.add_argument("--scale", type=float, help="the stored value of 100%% reflectance, such as 32768")
    parser.add_argument(
        "--water", metavar="FILE|all", help="where the water is: GeoJSON, Shapefile, GeoPackage, KML or a mask raster"
    )
