"""Sky-camera image to cloud mask to cloud cover."""
