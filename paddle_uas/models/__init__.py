"""Backbones, heads, and the networks assembled from them. Importing this registers them."""

from paddle_uas.models import pyramid, skynet, ucloudnet, unet

__all__ = ["pyramid", "skynet", "ucloudnet", "unet"]
