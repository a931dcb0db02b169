"""Stores files and their renditions, and serves download links."""
