"""Rooms that people of several deployments share. A room's home decides all; its guests read and write in mirrors.

At the home: `guests`, `requests` and `serving`. At a mirror: `invitations`, `errands`, `mirroring` and `following`.
"""
