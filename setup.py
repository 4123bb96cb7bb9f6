"""Package metadata. Tool settings are in pyproject.toml."""

from pathlib import Path

from setuptools import find_packages, setup

# PaddleSeg 2.8 pins an OpenCV that cannot load under NumPy 2, and Paddle imports setuptools undeclared.
TRAINING = [
    "paddleseg==2.8.0",
    "numpy<2",
    "setuptools",
    "visualdl>=2.5.3,<3",
    "scikit-image>=0.22",
    "scikit-learn>=1.3",
]

setup(
    name="paddle-uas",
    version="0.4.0.dev0",
    description="Cloud segmentation for sky cameras; shadow and glint correction for drone imagery",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=["paddle_uas*"]), "paddle_uas.configs", "paddle_uas.pretrained"],
    package_dir={"paddle_uas.configs": "configs", "paddle_uas.pretrained": "pretrained"},
    package_data={
        "paddle_uas": ["py.typed"],
        "paddle_uas.configs": ["*.yml", "*/*.yml"],
        "paddle_uas.pretrained": ["*/*"],
    },
    install_requires=[
        "astropy>=6",
        "filelock>=3.12",
        "isal>=1.6",
        "matplotlib>=3.7",
        "numpy>=1.24",
        "onnxruntime>=1.17",
        "opencv-python>=4.5",
        "pillow>=10.1",
        "pydantic>=2.5",
        "pyogrio>=0.9",
        "pyyaml>=6",
        "rasterio>=1.3.9",
        "tifffile>=2023.7",
        "tqdm>=4.60",
        "watchfiles>=0.21",
    ],
    extras_require={
        # Paddle 3.3 breaks bilinear upsampling in oneDNN and in paddle2onnx.
        "cpu": ["paddlepaddle>=3.2,<3.3", "paddle2onnx==2.1.0", *TRAINING],
        "gpu": ["paddlepaddle-gpu==2.6.2", "paddle2onnx==1.3.1", *TRAINING],
        "cluster": ["distributed>=2024.1"],  # for --scheduler
        "data": ["earthlib>=1.1"],  # for tools/prepare_data.py
        "dev": ["distributed", "mypy", "pytest", "ruff", "types-PyYAML", "types-tqdm", "xarray"],
    },
    entry_points={"console_scripts": ["paddle-uas = paddle_uas.cli:main"]},
)
