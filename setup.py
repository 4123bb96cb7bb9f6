"""Package metadata. Tool settings are in pyproject.toml."""

from pathlib import Path

from setuptools import find_packages, setup

# PaddleSeg 2.8 pins an OpenCV that cannot load under NumPy 2, and Paddle imports setuptools undeclared.
TRAINING = [
    "paddleseg==2.8.0",
    "numpy<2",
    "setuptools",
    "visualdl>=2.5.3,<3",
    "scikit-image>=0.26",
    "scikit-learn>=1.10",
]

setup(
    name="paddle-uas",
    version="0.4.0.dev0",
    description="Cloud segmentation for sky cameras; shadow and glint correction for drone imagery",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.12",  # the last that paddle2onnx, NumPy 1 and Paddle's GPU build exist for
    packages=[*find_packages(include=["paddle_uas*"]), "paddle_uas.configs", "paddle_uas.pretrained"],
    package_dir={"paddle_uas.configs": "configs", "paddle_uas.pretrained": "pretrained"},
    package_data={
        "paddle_uas": ["py.typed"],
        "paddle_uas.configs": ["*.yml", "*/*.yml"],
        "paddle_uas.pretrained": ["*/*"],
    },
    install_requires=[  # each is its latest release, or the last that runs beside PaddleSeg's NumPy 1
        "affine>=3",
        "astropy>=7.2",
        "filelock>=4.7",
        "isal>=1.9",
        "matplotlib>=3.11",
        "numpy>=1.26",
        "onnxruntime>=1.32",
        "opencv-python>=4.5.5",
        "pillow>=13.1",
        "pydantic>=2.14",
        "pyogrio>=0.13",
        "pyyaml>=6.0.5",
        "rasterio>=1.4.4",
        "tifffile>=2026.3",
        "tqdm>=4.70",
        "watchfiles>=1.3",
    ],
    extras_require={
        # Paddle 3.3 breaks bilinear upsampling in oneDNN and in paddle2onnx.
        "cpu": ["paddlepaddle>=3.2,<3.3", "paddle2onnx==2.1.0", *TRAINING],
        "gpu": ["paddlepaddle-gpu==2.6.2", "paddle2onnx==1.3.1", *TRAINING],
        "cluster": ["distributed>=2027.1"],  # for --scheduler
        "data": ["earthlib>=1.1"],  # for tools/prepare_data.py
        "dev": ["distributed", "mypy", "pytest", "ruff", "types-PyYAML", "types-tqdm", "xarray"],
    },
    entry_points={"console_scripts": ["paddle-uas = paddle_uas.cli:main"]},
)
