"""What the designer can say. The docstrings and descriptions here are sent to it."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from threadcrew.agents.outputs import Text

MOST_DESIGNS = 10

Names = Annotated[list[Annotated[str, Field(max_length=300)]], Field(max_length=50)]


class Design(BaseModel):
    name: Annotated[str, Field(max_length=40, description="Says what it does: lower case, with - between words")]
    keep: Annotated[bool, Field(description="In an edit: this design is unchanged, and needs only its name")] = False
    duty: Text = ""
    persona: Annotated[str, Field(max_length=4000, description="Its manner and method, addressed to it")] = ""
    card: Annotated[str, Field(max_length=400, description="What it is good at, in one sentence")] = ""
    bounds: Text = ""
    teamwork: Annotated[Text, Field(description="How it works with the other bots")] = ""
    inputs: Text = ""
    deliverables: Text = ""
    trial: Annotated[Text, Field(description="A small task, complete in itself, that changes nothing")] = ""
    tools: Names = []
    skills: Names = []
    knowledge: Names = []
    model: str = ""
    host: Annotated[str, Field(description="Only if it needs a shell or files")] = ""


class Replacement(BaseModel):
    old: Annotated[str, Field(max_length=20_000, description="Stands once in the instructions. Empty adds at the end")]
    new: Annotated[str, Field(max_length=20_000)]


class Alteration(BaseModel):
    """Null leaves a field as it is. A list replaces the old one."""

    card: Annotated[str, Field(max_length=400)] | None = None
    instructions: Annotated[list[Replacement], Field(max_length=30)] = []
    tools: Names | None = None
    skills: Names | None = None
    knowledge: Names | None = None


class Designed(BaseModel):
    """Your decision."""

    kind: Literal["create", "open", "change", "restore", "delete", "question"]
    designs: Annotated[list[Design], Field(max_length=MOST_DESIGNS)] = []
    existing: Annotated[str, Field(description="A listed bot that already fits the request")] = ""
    bot: str = ""
    alteration: Alteration = Alteration()
    version: Annotated[int | None, Field(ge=1, le=10**8, description="Null for the one before the present")] = None
    question: Text = ""
