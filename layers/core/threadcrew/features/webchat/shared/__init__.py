"""Rooms that people of several deployments share. A room's home decides all; its guests read and write in mirrors.

At the home: `guests` and `home_*`. At a mirror: `invitations`, `guest_requests`, `mirror_*` and `translator`.
"""
