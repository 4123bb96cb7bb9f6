"""The packaged training configs."""
