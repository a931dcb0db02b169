import json
import os
from dataclasses import asdict
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from threadcrew.domain.settings import DEFAULT_MODEL, ModelKey
from threadcrew_infra.commands.options import CONFIG, ConfigFile, require_extra
from threadcrew_infra.config.reader import read_config
from threadcrew_infra.problem import Problem

app = typer.Typer()


@app.command("eval")
def eval_command(
    config: ConfigFile = CONFIG,
    model: Annotated[str, typer.Option(metavar="NAME", help="A name under `models`.")] = DEFAULT_MODEL,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores and every outcome as JSON.")] = False,
) -> None:
    """Score a model as a planner, on model-labelled requests in English and Chinese. This calls the model."""
    settings = read_config(config, os.environ)
    known = list(settings.chat_models)
    name = known[0] if model.lower() == DEFAULT_MODEL and len(known) == 1 else model.lower()
    if name not in known:
        raise Problem(f"{config}: models.{model}: there is no such model. Add it, or name another with --model.")
    require_extra("pydantic_ai")
    from threadcrew.agents.models.client import Models
    from threadcrew_infra.evaluation.scores import CASES, evaluate, scores

    asking = evaluate(Models(), name, settings.models[name].settings, ModelKey(settings.models[name].api_key))
    outcomes = list(track(asking, "Planning", total=len(CASES), console=Console(stderr=True), transient=True))
    if as_json:
        print(json.dumps({"scores": scores(outcomes), "outcomes": [asdict(outcome) for outcome in outcomes]}))
        return
    for language, marks in scores(outcomes).items():
        print(f"{language:<6}", *(f"{name} {right:>2}/{total}" for name, (right, total) in marks.items()), sep="   ")
