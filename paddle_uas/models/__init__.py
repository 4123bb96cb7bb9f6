"""Backbones, heads, and the networks assembled from them. Importing this registers them."""

from paddle_uas.models import committee, physical, pyramid, skynet, ucloudnet, unet

__all__ = ["committee", "physical", "pyramid", "skynet", "ucloudnet", "unet"]
