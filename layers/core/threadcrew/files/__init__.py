"""Stores files and their renditions, reads them for models, and serves download links."""
