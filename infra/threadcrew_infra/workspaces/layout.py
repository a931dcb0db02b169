"""The files of a workspace."""

SOUL, IDENTITY, AGENTS = "SOUL.md", "IDENTITY.md", "AGENTS.md"
PERSONA = (IDENTITY, SOUL, AGENTS)
MEMORY, USER, DAILY_NOTES = "MEMORY.md", "USER.md", "memory"
SKILLS, SHARED_SKILLS = "skills", ".agents/skills"
KNOWLEDGE = "knowledge"
"""Threadcrew's own addition to the layout. OpenClaw treats it as any other folder."""
